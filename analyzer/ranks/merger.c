#include "analyzer/ranks/merger.h"

#include "analyzer/base/units.h"
#include "analyzer/input/input.h"
#include "analyzer/model/stats.h"
#include "preload/trace/catalog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Durations closer than this become one, which bounds both their number and the error. */
#define SAME_DURATION 1.004

/* A row gathers so many durations before it joins them again, which keeps the sorting rare. */
#define MOST_LOOSE 256

/* More would bury the findings. */
#define MOST_NOTES 8

/* As many as one process can have. */
#define MOST_RANGES 256

struct weighted {
    float ns, launches;
};

struct tally_row {
    struct report_kernel sum;
    LIST(struct weighted) durations; /* from every part's percentiles */
    size_t compact_count;            /* their number after the last compaction */
    size_t parts;
    int64_t costliest_ns; /* of the part whose plot and shapes the row has */
    float sparkline_weight[SPARKLINE_CELLS];
};

struct note {
    char *text, *process; /* the first to have it */
    int parts;
};

struct merger {
    struct report *sum;
    struct trace_catalog *names; /* a row's name and kind are a shape, whose id indexes the rows */
    LIST(struct tally_row) rows;
    struct note notes[MOST_NOTES];
    size_t note_count, notes_left_out;
    double timed, timeable;
    char *pacesetter; /* the process whose iterations the sum has */
};

struct merger *merger_new(struct report *sum)
{
    struct merger *merger = xcalloc(1, sizeof *merger);

    *sum = (struct report){.too_few = true, .sensitivity = NAN};
    merger->sum = sum;
    merger->names = input_catalog_new();
    return merger;
}

/* Unknown if either is. It stops at the largest number. */
static void add_number(int64_t *sum, int64_t more)
{
    if (*sum == TRACE_UNKNOWN || more == TRACE_UNKNOWN)
        *sum = TRACE_UNKNOWN;
    else if (__builtin_add_overflow(*sum, more, sum))
        *sum = INT64_MAX;
}

static void add_counts(struct merger *merger, const struct report *part)
{
    struct report *sum = merger->sum;
    double timeable =
        (double)(part->launches + part->graph_replays - part->by_timer[TRACE_UNTIMED_IN_GRAPH]);

    add_number(&sum->launches, part->launches);
    add_number(&sum->untimed, part->untimed);
    add_number(&sum->lost, part->lost);
    add_number(&sum->graph_replays, part->graph_replays);
    add_number(&sum->copies, part->copies);
    add_number(&sum->fills, part->fills);
    sum->timers |= part->timers;
    for (size_t i = 0; i < TRACE_TIMER_COUNT; i++)
        add_number(&sum->by_timer[i], part->by_timer[i]);
    for (size_t i = 0; i < TRACE_LOSS_REASON_COUNT; i++)
        add_number(&sum->lost_by_reason[i], part->lost_by_reason[i]);
    if (part->devices) {
        add_number(&sum->busy_ns, part->busy_ns);
        add_number(&sum->wait_ns, part->wait_ns);
        add_number(&sum->gap_ns, part->gap_ns);
    }
    account_add(&sum->account, &part->account, 1);
    merger->timeable += timeable;
    merger->timed += timeable * part->timed_share;
    sum->scaled |= part->scaled;
    sum->too_few &= part->too_few;
    sum->sensitivity = fmax(sum->sensitivity, part->sensitivity);
    sum->is_damaged |= part->is_damaged;
    sum->start_up =
        sum->processes ? start_up_longest(sum->start_up, part->start_up) : part->start_up;
    sum->debug_share = fmax(sum->processes ? sum->debug_share : NAN, part->debug_share);
    sum->from_ns = sum->processes ? MIN_OF(sum->from_ns, part->from_ns) : part->from_ns;
    sum->until_ns = MAX_OF(sum->until_ns, part->until_ns);
    sum->devices += part->devices;
    sum->processes++;
}

static int by_duration(const void *left, const void *right)
{
    const struct weighted *a = left, *b = right;

    return (a->ns > b->ns) - (a->ns < b->ns);
}

static double bin_of(float ns)
{
    return floor(log1pf(ns) / log(SAME_DURATION));
}

/* Sorts the durations, and joins those of one bin at their mean. */
static void compact(struct tally_row *row)
{
    struct weighted *all = row->durations.items;
    size_t kept = 1;

    qsort(all, row->durations.count, sizeof *all, by_duration);
    for (size_t i = 1; i < row->durations.count; i++) {
        struct weighted *last = &all[kept - 1];

        if (bin_of(all[i].ns) != bin_of(last->ns)) {
            all[kept++] = all[i];
            continue;
        }
        last->launches += all[i].launches;
        last->ns += (all[i].ns - last->ns) * all[i].launches / last->launches;
    }
    row->durations.count = row->compact_count = kept;
}

static void add_durations(struct tally_row *row, const struct report_kernel *part)
{
    for (size_t percent = 0; percent <= 100; percent++) {
        float width = percent % 100 ? 1 : 0.5F;

        *LIST_ADD(&row->durations) =
            (struct weighted){part->percentiles[percent], width * (float)part->launches};
    }
    if (row->durations.count > row->compact_count + MOST_LOOSE)
        compact(row);
    row->parts++;
}

static void add_sparkline(struct tally_row *row, const struct report_kernel *part)
{
    for (size_t i = 0; i < SPARKLINE_CELLS; i++) {
        if (isnan(part->sparkline[i]))
            continue;
        row->sparkline_weight[i] += (float)part->launches;
        row->sum.sparkline[i] += part->sparkline[i] * (double)part->launches;
    }
}

/* The sum keeps the plot, shapes and call site of the part in which the kernel took longest. */
static void swap_details(struct report_kernel *sum, struct report_kernel *part)
{
    struct report_kernel old = *sum;

    sum->plot = part->plot;
    sum->shapes = part->shapes;
    sum->call_site = part->call_site;
    part->plot = old.plot;
    part->shapes = old.shapes;
    part->call_site = old.call_site;
}

static void add_to_row(struct tally_row *row, struct report_kernel *part)
{
    struct report_kernel *sum = &row->sum;

    if (part->timed) {
        if (sum->timed == 0) {
            sum->p50_ns = part->p50_ns;
            sum->p99_ns = part->p99_ns;
        }
        sum->min_ns = sum->timed ? MIN_OF(sum->min_ns, part->min_ns) : part->min_ns;
        sum->max_ns = MAX_OF(sum->max_ns, part->max_ns);
        add_durations(row, part);
        add_sparkline(row, part);
    }
    add_number(&sum->launches, part->launches);
    add_number(&sum->timed, part->timed);
    add_number(&sum->total_ns, part->total_ns);
    if (part->plot && part->total_ns >= row->costliest_ns) {
        row->costliest_ns = part->total_ns;
        swap_details(sum, part);
    }
}

static void add_kernel(struct merger *merger, struct report_kernel *part)
{
    struct trace_shape key = {
        .name = trace_catalog_add_string(merger->names, part->name, strlen(part->name)),
        .kind = part->kind,
    };
    uint32_t id = key.name == TRACE_NO_ID ? key.name : trace_catalog_add_shape(merger->names, &key);

    if (id == TRACE_NO_ID)
        out_of_memory();
    if (id == merger->rows.count) {
        struct report_kernel blank = {.name = xstrdup(part->name), .kind = part->kind};

        blank.min_ns = blank.p50_ns = blank.p99_ns = blank.max_ns = TRACE_UNKNOWN;
        *LIST_ADD(&merger->rows) = (struct tally_row){.sum = blank};
    }
    add_to_row(&merger->rows.items[id], part);
}

static bool contradicts(const struct report *part, const struct report_fact *fact)
{
    bool has_key = false;

    for (size_t i = 0; i < part->facts.count; i++)
        if (strcmp(part->facts.items[i].key, fact->key) == 0) {
            if (strcmp(part->facts.items[i].value, fact->value) == 0)
                return false;
            has_key = true;
        }
    return has_key;
}

/* The sum keeps the first part's facts that no other contradicts. */
static void add_facts(struct report *sum, struct report *part)
{
    size_t kept = 0;

    if (sum->processes == 0) {
        sum->facts = part->facts;
        memset(&part->facts, 0, sizeof part->facts);
        return;
    }
    for (size_t i = 0; i < sum->facts.count; i++) {
        struct report_fact fact = sum->facts.items[i];

        if (contradicts(part, &fact)) {
            free(fact.key);
            free(fact.value);
        } else {
            sum->facts.items[kept++] = fact;
        }
    }
    sum->facts.count = kept;
}

static void add_note(struct merger *merger, const char *text, const char *process)
{
    size_t i = 0;

    while (i < merger->note_count && strcmp(merger->notes[i].text, text) != 0)
        i++;
    if (i < merger->note_count)
        merger->notes[i].parts++;
    else if (i < MOST_NOTES)
        merger->notes[merger->note_count++] = (struct note){xstrdup(text), xstrdup(process), 1};
    else
        merger->notes_left_out++;
}

static double loop_ns(const struct report_iterations *iterations)
{
    return (double)iterations->count * account_working_ns(&iterations->mean);
}

/* Ranks go through the same iterations side by side, so one process stands for all. */
static void add_iterations(struct merger *merger, struct report *part, const char *process)
{
    struct report_iterations old = merger->sum->iterations;

    if (loop_ns(&part->iterations) <= loop_ns(&old))
        return;
    merger->sum->iterations = part->iterations;
    part->iterations = old;
    free(merger->pacesetter);
    merger->pacesetter = xstrdup(process);
}

/* Percentiles cannot be summed: a range has those of the process in which they are highest. */
static void add_range(struct report *sum, struct report_range *part)
{
    for (size_t i = 0; i < sum->ranges.count; i++) {
        struct report_range *range = &sum->ranges.items[i];

        if (strcmp(range->name, part->name) != 0)
            continue;
        add_number(&range->count, part->count);
        add_number(&range->total_ns, part->total_ns);
        range->p50_ns = MAX_OF(range->p50_ns, part->p50_ns);
        range->p99_ns = MAX_OF(range->p99_ns, part->p99_ns);
        range->max_ns = MAX_OF(range->max_ns, part->max_ns);
        return;
    }
    if (sum->ranges.count < MOST_RANGES) {
        *LIST_ADD(&sum->ranges) = *part;
        part->name = NULL;
    }
}

void merger_add(struct merger *merger, struct report *part, const char *process)
{
    add_facts(merger->sum, part);
    add_counts(merger, part);
    add_iterations(merger, part, process);
    for (size_t i = 0; i < part->ranges.count; i++)
        add_range(merger->sum, &part->ranges.items[i]);
    for (size_t i = 0; i < part->copy_sizes.count; i++)
        report_add_copies(merger->sum, &part->copy_sizes.items[i]);
    for (size_t i = 0; i < part->kernels.count; i++)
        add_kernel(merger, &part->kernels.items[i]);
    for (size_t i = 0; i < part->transfers.count; i++)
        add_kernel(merger, &part->transfers.items[i]);
    for (size_t i = 0; i < part->notes.list.count; i++)
        add_note(merger, part->notes.list.items[i], process);
    for (size_t i = 0; i < part->unfinished.count; i++)
        report_add_unfinished(merger->sum, part->unfinished.items[i].kernel,
                              part->unfinished.items[i].called_ns);
}

static void set_percentiles(struct tally_row *row)
{
    struct report_kernel *kernel = &row->sum;
    const struct weighted *next = row->durations.items;
    double all = 0, below = 0;

    compact(row);
    for (size_t i = 0; i < row->durations.count; i++)
        all += row->durations.items[i].launches;
    for (size_t percent = 0; percent <= 100; percent++) {
        while (next < row->durations.items + row->durations.count - 1 &&
               below + next->launches < all * (double)percent / 100)
            below += next++->launches;
        kernel->percentiles[percent] = next->ns;
    }
    if (row->parts == 1)
        return; /* its own figures are exact */
    kernel->p50_ns =
        MIN_OF(MAX_OF(llroundf(kernel->percentiles[50]), kernel->min_ns), kernel->max_ns);
    kernel->p99_ns =
        MIN_OF(MAX_OF(llroundf(kernel->percentiles[99]), kernel->min_ns), kernel->max_ns);
}

static void end_row(struct report *sum, struct tally_row *row)
{
    if (row->parts)
        set_percentiles(row);
    for (size_t i = 0; i < SPARKLINE_CELLS; i++)
        row->sum.sparkline[i] /= row->sparkline_weight[i] > 0 ? row->sparkline_weight[i] : NAN;
    *(row->sum.kind > TRACE_GRAPH ? LIST_ADD(&sum->transfers) : LIST_ADD(&sum->kernels)) = row->sum;
    free(row->durations.items);
}

static void end_notes(struct merger *merger)
{
    struct report *sum = merger->sum;

    for (struct note *note = merger->notes; note < merger->notes + merger->note_count; note++) {
        if (note->parts == sum->processes)
            sentences_add(&sum->notes, "%s", note->text);
        else if (note->parts == 1)
            sentences_add(&sum->notes, "[%s] %s", note->process, note->text);
        else
            sentences_add(&sum->notes, "[%s and %d more] %s", note->process, note->parts - 1,
                          note->text);
        free(note->text);
        free(note->process);
    }
    if (merger->pacesetter && sum->processes > 1)
        sentences_add(&sum->notes, "Iterations are those of %s, which spent longest in its loop.",
                      merger->pacesetter);
    if (merger->notes_left_out)
        sentences_add(&sum->notes,
                      "Single processes have %s more notes. In all, %s launches are missing.",
                      format_count(merger->notes_left_out).text, format_count(sum->lost).text);
}

void merger_end(struct merger *merger)
{
    for (size_t i = 0; i < merger->rows.count; i++)
        end_row(merger->sum, &merger->rows.items[i]);
    merger->sum->timed_share = merger->timeable > 0 ? merger->timed / merger->timeable : 1;
    end_notes(merger);
    trace_catalog_free(merger->names);
    free(merger->pacesetter);
    free(merger->rows.items);
    free(merger);
}
