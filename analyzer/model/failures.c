#include "analyzer/model/failures.h"

#include "analyzer/model/run.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past the first, further kernels and errors count as one. Past the second, rows are joined. */
enum {
    MOST_FAILURES = 256,
    MOST_ROWS = 4096
};

/* A library or an autotuner tries some dozens of configurations, before the first quarter of the
 * launches is over, and then goes on to launch many times as much. */
enum {
    MOST_PROBES = 100
};
static const double START_UP_SHARE = 0.25, LAUNCHES_A_PROBE = 10;

static struct failure *find(const struct failures *failures, const char *kernel, const char *error)
{
    for (size_t i = 0; i < failures->list.count; i++) {
        struct failure *failure = &failures->list.items[i];

        if (strcmp(failure->kernel, kernel) == 0 && strcmp(failure->error, error) == 0)
            return failure;
    }
    return NULL;
}

static struct failure *find_or_add(struct failures *failures, const char *kernel, const char *error,
                                   enum trace_kind kind)
{
    struct failure *failure = find(failures, kernel, error);

    if (!failure && failures->list.count >= MOST_FAILURES)
        failure = find(failures, kernel = "", error = "various errors");
    if (!failure) {
        failure = LIST_ADD(&failures->list);
        *failure = (struct failure){.kernel = xstrdup(kernel),
                                    .error = xstrdup(error),
                                    .kind = kind,
                                    .first_ns = INT64_MAX,
                                    .last_ns = INT64_MIN};
    }
    return failure;
}

static void add_row(struct failure *failure, const struct trace_failure *row)
{
    if (failure->rows.count < MOST_ROWS) {
        *LIST_ADD(&failure->rows) = *row;
        return;
    }

    struct trace_failure *last = &failure->rows.items[MOST_ROWS - 1];
    last->duration_ns = MAX_OF(last->duration_ns, row->time_ns - last->time_ns + row->duration_ns);
    last->count += row->count;
}

void failures_add(struct failures *failures, const struct trace_batch *batch,
                  const struct trace_catalog *catalog)
{
    if (batch->failures.count == 0)
        return;

    struct blame *blame = blame_new(catalog);
    blame_read(blame, batch);
    for (size_t i = 0; i < batch->failures.count; i++) {
        const struct trace_failure *row = &batch->failures.rows[i];
        const struct blamed *stack = blame_find(blame, row->stack_ns, row->thread);

        if (row->time_ns == TRACE_UNKNOWN)
            continue;

        struct failure *failure = find_or_add(failures, trace_catalog_string(catalog, row->kernel),
                                              trace_catalog_string(catalog, row->error), row->kind);
        add_row(failure, row);
        if (stack && !failure->stack)
            failure->stack = blame_save(blame, stack);
    }
    blame_free(blame);
}

/* A row that reaches past an end of the range counts in proportion. */
static void sum_rows(struct failure *failure, const struct run *run)
{
    const struct run_options *range = &run->options;
    double from_ns = range->from_ns ? (double)run->origin_ns + (double)range->from_ns : -INFINITY;
    double until_ns = range->until_ns ? (double)run->origin_ns + (double)range->until_ns : INFINITY;

    for (size_t i = 0; i < failure->rows.count; i++) {
        const struct trace_failure *row = &failure->rows.items[i];
        double first_ns = greater((double)row->time_ns, from_ns);
        double last_ns = lesser((double)row->time_ns + (double)row->duration_ns, until_ns);

        if (first_ns > last_ns)
            continue;
        double share = lesser((last_ns - first_ns + 1) / ((double)row->duration_ns + 1), 1);
        failure->count += MAX_OF(llround(share * (double)row->count), 1);
        failure->first_ns = MIN_OF(failure->first_ns, llround(first_ns));
        failure->last_ns = MAX_OF(failure->last_ns, llround(last_ns));
    }
    free(failure->rows.items);
    failure->rows.items = NULL;
}

static int64_t launches_named(const struct run *run, const char *name)
{
    int64_t launches = 0;

    for (uint32_t shape = 0; shape < run->tallies.count; shape++)
        if (run->tallies.items[shape].launches && strcmp(run_shape_name(run, shape), name) == 0)
            launches += run->tallies.items[shape].launches;
    return launches;
}

static bool is_probe(const struct failure *failure, const struct run *run)
{
    double before = 0, all = 0;

    if (failure->count > MOST_PROBES || !run_has_beginning(run))
        return false;
    for (size_t i = 0; i < run->series.count; i++) {
        const struct series *series = &run->series.items[i];
        double launches = (double)series->timed * series->scale;

        all += launches;
        before += launches * (double)series_find(series, failure->last_ns) /
                  greater((double)series->points.count, 1);
    }
    return before <= START_UP_SHARE * all &&
           all - before >= LAUNCHES_A_PROBE * (double)failure->count;
}

static void failure_free(struct failure *failure)
{
    free(failure->kernel);
    free(failure->error);
    free(failure->stack);
    free(failure->rows.items);
}

static int by_falling_count(const void *left, const void *right)
{
    const struct failure *a = left, *b = right;
    int order = stats_by_leading_key(&b->count, &a->count);

    return order ? order : stats_by_leading_key(&a->first_ns, &b->first_ns);
}

void failures_end(struct failures *failures, const struct run *run)
{
    size_t kept = 0;

    for (size_t i = 0; i < failures->list.count; i++) {
        struct failure failure = failures->list.items[i];

        sum_rows(&failure, run);
        if (failure.count == 0) {
            failure_free(&failure);
            continue;
        }
        failure.succeeded = launches_named(run, failure.kernel);
        failure.is_probe = is_probe(&failure, run);
        failures->list.items[kept++] = failure;
    }
    failures->list.count = kept;
    LIST_SORT(&failures->list, by_falling_count);
}

void failures_merge(struct failures *sum, const struct failures *more)
{
    for (size_t i = 0; i < more->list.count; i++) {
        const struct failure *other = &more->list.items[i];

        if (other->is_probe)
            continue;

        struct failure *failure = find_or_add(sum, other->kernel, other->error, other->kind);
        failure->count += other->count;
        failure->succeeded += other->succeeded;
        if (other->stack && !failure->stack)
            failure->stack = saved_stack_new(other->stack->frames, other->stack->depth);
    }
    LIST_SORT(&sum->list, by_falling_count);
}

const struct failure *failures_find(const struct failures *failures, const struct failure *like)
{
    return find(failures, like->kernel, like->error);
}

void failures_free(struct failures *failures)
{
    for (size_t i = 0; i < failures->list.count; i++)
        failure_free(&failures->list.items[i]);
    free(failures->list.items);
    *failures = (struct failures){0};
}
