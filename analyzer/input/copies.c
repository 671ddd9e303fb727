#include "analyzer/input/copies.h"

#include "analyzer/base/names.h"
#include "analyzer/base/terminal.h"
#include "analyzer/input/duplicates.h"
#include "analyzer/input/kwatch.h"
#include "analyzer/input/recordings.h"

#include <stdlib.h>
#include <string.h>

struct stamp {
    char *text;
    size_t index;
};

static int by_text(const void *a, const void *b)
{
    return strcmp(((const struct stamp *)a)->text, ((const struct stamp *)b)->text);
}

bool *copies_suspect(const struct recordings *recordings)
{
    bool *suspects = xcalloc(recordings->list.count, sizeof *suspects);
    struct stamp *stamps = xcalloc(recordings->list.count, sizeof *stamps);
    size_t count = 0;

    for (size_t i = 0; i < recordings->list.count; i++) {
        char *text = kwatch_stamp_of(recordings->list.items[i].paths.items[0]);
        suspects[i] = !text;
        if (text)
            stamps[count++] = (struct stamp){text, i};
    }

    /* A copy can keep the name: in another folder, or after a prefix. */
    qsort(stamps, count, sizeof *stamps, by_text);
    for (size_t i = 1; i < count; i++)
        if (by_text(&stamps[i - 1], &stamps[i]) == 0)
            suspects[stamps[i - 1].index] = suspects[stamps[i].index] = true;
    for (size_t i = 0; i < count; i++)
        free(stamps[i].text);
    free(stamps);
    return suspects;
}

/* Other tools' files alone are not worth a second reading, which can take as long as the first. */
static bool may_have_copies(const struct recordings *recordings, const bool *suspects)
{
    bool has_suspect = false, has_trace = false;

    for (size_t i = 0; i < recordings->list.count; i++) {
        has_suspect |= suspects[i];
        has_trace |= kwatch_is_named(recordings->list.items[i].paths.items[0]);
    }
    return recordings->list.count > 1 && has_suspect && has_trace;
}

struct merit {
    uint64_t launches;
    bool has_real_names;
    uint32_t shapes_seen;
};

static bool add_merit(void *context, const struct trace_catalog *catalog,
                      const struct trace_batch *batch)
{
    struct merit *merit = context;

    merit->launches += batch->launches.count;
    while (merit->shapes_seen < trace_catalog_shape_count(catalog)) {
        const struct trace_shape *shape = &trace_catalog_shapes(catalog)[merit->shapes_seen++];
        merit->has_real_names |= shape->kind == TRACE_KERNEL &&
                                 !name_is_pseudonym(trace_catalog_string(catalog, shape->name));
    }
    return true;
}

static bool is_better(struct merit a, struct merit b)
{
    return a.launches != b.launches ? a.launches > b.launches : a.has_real_names > b.has_real_names;
}

/* Among the recordings whose group is `first`. */
static size_t choose(const struct recordings *recordings, const bool *suspects,
                     const size_t *groups, size_t first)
{
    size_t members = 0, best = first;
    struct merit best_merit = {0};

    for (size_t i = first; i < recordings->list.count; i++) {
        if (groups[i] == first && !suspects[i])
            return i;
        members += groups[i] == first;
    }
    for (size_t i = first; members > 1 && i < recordings->list.count; i++) {
        struct merit merit = {0};
        if (groups[i] == first)
            recording_skim(&recordings->list.items[i], add_merit, &merit);
        if (is_better(merit, best_merit)) {
            best = i;
            best_merit = merit;
        }
    }
    return best;
}

size_t *copies_find(const struct recordings *recordings)
{
    bool *suspects = copies_suspect(recordings);
    size_t *chosen = xcalloc(recordings->list.count, sizeof *chosen);
    size_t *groups = may_have_copies(recordings, suspects)
                         ? duplicates_find(recordings, suspects, DUPLICATES_ANYWHERE)
                         : NULL;

    for (size_t i = 0; i < recordings->list.count; i++) {
        if (!groups)
            chosen[i] = i;
        else
            chosen[i] =
                groups[i] == i ? choose(recordings, suspects, groups, i) : chosen[groups[i]];
    }
    free(groups);
    free(suspects);
    return chosen;
}

size_t copies_find_original(const struct recordings *recordings, size_t index)
{
    bool *suspects = copies_suspect(recordings);

    if (suspects[index]) {
        size_t *groups = duplicates_find(recordings, suspects, DUPLICATES_AT_START);
        index = choose(recordings, suspects, groups, groups[index]);
        free(groups);
    }
    free(suspects);
    return index;
}

void copies_tell(const struct recording *left_out, const struct recording *kept)
{
    terminal_note("%s is left out: it holds the same process as %s", left_out->paths.items[0],
                  kept->paths.items[0]);
}
