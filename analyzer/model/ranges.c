#include "analyzer/model/ranges.h"

#include "analyzer/base/names.h"
#include "analyzer/model/stats.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_RANGES = 256,
    MOST_SAMPLED = 4096, /* leaves 40 beyond the 99th percentile */
};

struct range_name {
    uint16_t times; /* one more than the index; 0 past the limit */
    bool known, numbered, used;
};

static struct range_name *name_of(struct ranges *ranges, const struct trace_catalog *catalog,
                                  uint32_t range)
{
    while (ranges->names.count <= range)
        *LIST_ADD(&ranges->names) = (struct range_name){0};

    struct range_name *name = &ranges->names.items[range];
    if (name->known)
        return name;

    const char *text = trace_catalog_string(catalog, range);
    size_t length = strlen(text), stem = length, i = 0;
    while (stem > 0 && isdigit((unsigned char)text[stem - 1]) && !name_is_pseudonym(text))
        stem--;
    /* The recorder writes # for the numbers of all but the first such names. */
    bool lacks_mark = stem < length && (stem == 0 || text[stem - 1] != '#');
    char *common = xasprintf("%.*s%s", (int)stem, text, lacks_mark ? "#" : "");
    while (i < ranges->list.count && strcmp(ranges->list.items[i].name, common) != 0)
        i++;
    if (i == ranges->list.count && i < MOST_RANGES)
        *LIST_ADD(&ranges->list) = (struct range_times){.name = xstrdup(common)};
    free(common);
    *name = (struct range_name){i < MOST_RANGES ? i + 1 : 0, true, stem < length, false};
    return name;
}

void ranges_add(struct ranges *ranges, const struct trace_catalog *catalog, uint32_t range,
                int64_t ns)
{
    uint32_t index = name_of(ranges, catalog, range)->times;
    if (index == 0)
        return;

    struct range_times *times = &ranges->list.items[index - 1];
    uint64_t lot = stats_scatter(times->count) % (uint64_t)(times->count + 1);
    if (times->sample_ns.count < MOST_SAMPLED)
        *LIST_ADD(&times->sample_ns) = (float)ns;
    else if (lot < MOST_SAMPLED)
        times->sample_ns.items[lot] = (float)ns;
    times->count++;
    times->total_ns += ns;
    times->max_ns = MAX_OF(times->max_ns, ns);
}

uint32_t ranges_note_use(struct ranges *ranges, const struct trace_catalog *catalog, uint32_t range)
{
    struct range_name *name = name_of(ranges, catalog, range);
    bool is_new = name->numbered && !name->used;

    name->used = true;
    return is_new ? name->times : 0;
}

void ranges_free(struct ranges *ranges)
{
    for (size_t i = 0; i < ranges->list.count; i++) {
        free(ranges->list.items[i].name);
        free(ranges->list.items[i].sample_ns.items);
    }
    free(ranges->list.items);
    free(ranges->names.items);
}
