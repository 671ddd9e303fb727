#include "analyzer/model/argument_log.h"

#include "analyzer/model/stats.h"
#include "preload/trace/limits.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 1 << 18 /* 16 MiB, which a large model fills in an hour or two */
};

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_subject(const struct trace_arguments *a, const struct trace_arguments *b)
{
    return a->kernel != b->kernel   ? compare(a->kernel, b->kernel)
           : a->blocks != b->blocks ? compare(a->blocks, b->blocks)
                                    : compare(a->kind, b->kind);
}

static int by_subject_and_time(const void *left, const void *right)
{
    const struct trace_arguments *a = left, *b = right;
    int order = by_subject(a, b);

    return order ? order : compare(a->time_ns, b->time_ns);
}

void argument_log_end(struct argument_log *log)
{
    if (log->rows.count > 1)
        qsort(log->rows.items, log->rows.count, sizeof *log->rows.items, by_subject_and_time);
}

/* Joins rows in pairs, which makes them vaguer but leaves them true. A row with no partner is of a
 * size that hardly ran, and goes. */
static void halve(struct argument_log *log)
{
    struct trace_arguments *rows = log->rows.items;
    size_t kept = 0;

    argument_log_end(log);
    for (size_t first = 0, end; first < log->rows.count; first = end) {
        for (end = first + 1; end < log->rows.count && !by_subject(&rows[first], &rows[end]);)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            struct trace_arguments row = rows[i];

            if ((i - first) % 2 == 0 && i + 1 < end) {
                rows[kept++] = row;
                continue;
            }
            struct trace_arguments *sum = &rows[kept - 1];
            sum->duration_ns =
                MAX_OF(sum->duration_ns,
                       MIN_OF(row.time_ns - sum->time_ns, TRACE_MAX_TIME_NS) + row.duration_ns);
            sum->duration_ns = MIN_OF(sum->duration_ns, TRACE_MAX_DURATION_NS);
            sum->samples = MIN_OF(sum->samples + row.samples, UINT32_MAX);
            sum->numbers |= row.numbers;
            sum->addresses |= row.addresses;
        }
    }
    log->rows.count = kept;
}

void argument_log_add(struct argument_log *log, const struct trace_batch *batch)
{
    for (size_t i = 0; i < batch->arguments.count; i++) {
        if (log->rows.count == MOST_ROWS)
            halve(log);
        if (trace_is_time(batch->arguments.rows[i].time_ns))
            *LIST_ADD(&log->rows) = batch->arguments.rows[i];
    }
}

/* The first row that does not come before the key. */
static const struct trace_arguments *lower_bound(const struct argument_log *log,
                                                 const struct trace_arguments *key)
{
    size_t low = 0, high = log->rows.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (by_subject(&log->rows.items[middle], key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return log->rows.items + low;
}

struct argument_rows argument_log_find(const struct argument_log *log,
                                       const struct trace_shape *shape,
                                       enum trace_arguments_kind kind)
{
    uint64_t blocks = (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
    struct trace_arguments key = {.kernel = shape->name, .blocks = (int64_t)blocks, .kind = kind};
    struct trace_arguments next = key;

    if (log->rows.count == 0)
        return (struct argument_rows){0};
    next.kind++;
    return (struct argument_rows){lower_bound(log, &key), lower_bound(log, &next)};
}
