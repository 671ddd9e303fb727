#include "analyzer/model/store.h"

#include "analyzer/model/stats.h"

#include <math.h>

enum {
    /* A million points are analysed in a fraction of a second, and resolve a change of 3% in noise
     * ten times as wide. More are kept only when that would leave each series very few. */
    USUAL_POINTS = 1 << 20,
    MOST_POINTS = 6 << 20, /* 340 MiB */
    MOST_IN_SERIES = 1 << 16,
    AMPLE_IN_SERIES = 1 << 9,
    LEAST_IN_SERIES = 8,
};

struct store store_of(struct run *run)
{
    return (struct store){.run = run, .point_limit = USUAL_POINTS, .series_limit = MOST_IN_SERIES};
}

/* When room is short, it goes to the series that take the most time. */
static size_t limit_of(const struct store *store, const struct series *series)
{
    bool heavy =
        store->series_limit < AMPLE_IN_SERIES &&
        (double)series->total_ns * (double)store->run->series.count > 2 * (double)store->total_ns;
    return heavy ? MIN_OF(8 * store->series_limit, AMPLE_IN_SERIES) : store->series_limit;
}

static void thin(struct store *store, struct series *series)
{
    store->points -= series->points.count;
    series_thin(series, limit_of(store, series));
    store->points += series->points.count;
}

static void make_room(struct store *store)
{
    if (store->series_limit <= AMPLE_IN_SERIES && store->point_limit < MOST_POINTS) {
        store->point_limit = MOST_POINTS;
    } else if (store->series_limit <= LEAST_IN_SERIES) {
        store->point_limit = SIZE_MAX; /* the catalog's limit on shapes is the bound now */
    } else {
        store->series_limit /= 2;
        for (size_t i = 0; i < store->run->series.count; i++)
            thin(store, &store->run->series.items[i]);
    }
}

void store_take(struct store *store, struct timeline_launch *launch)
{
    if (launch->series == TRACE_NO_ID)
        return;

    struct series *series = &store->run->series.items[launch->series];
    store->total_ns += launch->duration_ns;
    store->points += series_add(series, &launch->point, launch->duration_ns);
    if (series->points.count >= limit_of(store, series))
        thin(store, series);
    if (store->points > store->point_limit)
        make_room(store);
}
