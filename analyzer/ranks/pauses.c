#include "analyzer/ranks/pauses.h"

#include "analyzer/base/hash.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* In 48 KiB, they hold enough rounds of a loop of up to a hundred launches. */
#define MOST_PAUSES ((size_t)2048)

/* Keeps those with the lowest lots. Gives the lot from which none can join them. */
static int64_t thin(struct pauses *pauses)
{
    if (pauses->list.count > 1)
        qsort(pauses->list.items, pauses->list.count, sizeof(struct pause), stats_by_leading_key);
    if (pauses->list.count <= MOST_PAUSES)
        return INT64_MAX;
    pauses->list.count = MOST_PAUSES;
    return pauses->list.items[MOST_PAUSES].lot;
}

struct pauses pauses_of(const struct run *run, int64_t epoch_ns)
{
    struct pauses pauses = {0};
    int64_t too_high = INT64_MAX;

    for (size_t s = 0; s < run->series.count; s++) {
        const struct series *series = &run->series.items[s];
        const char *name = run_shape_name(run, series->shape);
        uint64_t hash = hash_text(name);

        for (size_t i = 0; i < series->points.count; i++) {
            const struct point *point = &series->points.items[i];
            int64_t lot = stats_scatter(hash << 32 ^ (uint64_t)point->launch);

            if (lot >= too_high || !point->sampled || isnan(point_idle_ns(point)))
                continue;
            *LIST_ADD(&pauses.list) = (struct pause){
                .lot = lot,
                .from_ns = epoch_ns + point->start_ns - (int64_t)point_idle_ns(point),
                .gap_ns = point->ns[METRIC_GAP],
                .weight = (float)(series->stride * series->scale),
            };
            if (pauses.list.count == 2 * MOST_PAUSES)
                too_high = thin(&pauses);
        }
    }
    thin(&pauses);
    pauses.list.capacity = pauses.list.count + 1;
    pauses.list.items =
        xreallocarray(pauses.list.items, pauses.list.capacity, sizeof(struct pause));
    return pauses;
}
