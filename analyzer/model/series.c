#include "analyzer/model/series.h"

#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* What recurs within this many launches is common enough for the even sample to show. */
enum {
    ENVELOPE_BLOCK = 32
};

/* A kernel's first launches are kept whatever they took. */
enum {
    FIRST_KEPT = 2
};

/* Less than this far above the recent ceiling is the tail of ordinary noise. */
static const float ENVELOPE_MARGIN = 1.25F;
static const float LEAST_EXCESS_NS = 1000;

struct series series_blank(uint32_t shape, uint32_t device, enum trace_timer timer)
{
    return (struct series){
        .shape = shape,
        .device = device,
        .timer = timer,
        .min_ns = INT64_MAX,
        .last_start_ns = INT64_MIN,
        .scale = 1,
        .stride = 1,
        .certain_excess_ns = LEAST_EXCESS_NS,
    };
}

void series_free(struct series *series)
{
    free(series->points.items);
    free(series->excerpt.items);
}

/* A number in (0, 1) that depends on the launch alone, so that a thinner sample is part of a
 * thicker one, and that falls in step with no loop. */
static float lot_of(const struct series *series, const struct point *point)
{
    return (float)(stats_scatter((uint64_t)series->shape << 32 | point->ordinal) | 1) *
           0x1.fffffep-33F;
}

/* Copies the point to `place`, and returns whether it is to stay there. The chance grows with its
 * excess, so sums over outliers stay unbiased. No processor can predict a lot, so this does not
 * branch. */
static bool draw(const struct series *series, const struct point *point, float excess_ns,
                 struct point *place)
{
    float lot = lot_of(series, point);
    bool sampled = lot * (float)series->stride < 1;
    bool stands_out = lot * series->certain_excess_ns < excess_ns;

    *place = *point;
    place->excess_ns = excess_ns;
    place->sampled = sampled;
    return sampled | stands_out;
}

static float envelope_excess(struct envelope *envelope, float value)
{
    envelope->block = MAX_OF(value, envelope->block);
    return MAX_OF(value - envelope->fence, 0.0F);
}

static void envelope_roll(struct envelope *envelope)
{
    envelope->fence = ENVELOPE_MARGIN * MIN_OF(envelope->block, envelope->last_block);
    envelope->last_block = envelope->block;
    envelope->block = 0;
}

bool series_add(struct series *series, const struct point *point, int64_t duration_ns)
{
    series->total_ns += duration_ns;
    series->is_disordered |= point->start_ns < series->last_start_ns;
    series->last_start_ns = point->start_ns;
    series->last_end_ns = point->start_ns + duration_ns;
    series->min_ns = MIN_OF(series->min_ns, duration_ns);
    series->max_ns = MAX_OF(series->max_ns, duration_ns);
    series->longest_idle_ns = MAX_OF(point_idle_ns(point), series->longest_idle_ns);

    float excess_ns = envelope_excess(&series->duration, point->ns[METRIC_DURATION]) +
                      envelope_excess(&series->idle, point_idle_ns(point));
    if (++series->timed % ENVELOPE_BLOCK == 0) {
        envelope_roll(&series->duration);
        envelope_roll(&series->idle);
    }

    struct point *place = LIST_ADD(&series->points);
    bool is_kept = draw(series, point, series->timed <= FIRST_KEPT ? INFINITY : excess_ns, place);
    place->skew = 1;
    series->points.count -= !is_kept;
    __builtin_prefetch(place + 2, 1); /* hundreds of series grow at once */
    return is_kept;
}

static void take_excerpt(struct series *series)
{
    size_t count = MIN_OF(series->points.count, SERIES_EXCERPT);
    const struct point *points = series->points.items + series->points.count - count;
    series->excerpt.items = xcalloc(count, sizeof(struct beat));
    series->excerpt.count = series->excerpt.capacity = count;
    for (size_t i = 0; i < count; i++)
        series->excerpt.items[i] = point_beat(&points[i]);
}

void series_thin(struct series *series, size_t limit)
{
    if (series->points.count >= limit && !series->excerpt.items)
        take_excerpt(series);
    while (series->points.count >= limit) {
        size_t sampled = 0, kept = 0;
        for (size_t i = 0; i < series->points.count; i++)
            sampled += series->points.items[i].sampled;
        /* Those that stand out get up to a third of the room. */
        if (3 * sampled >= 2 * series->points.count && series->stride < 1U << 31)
            series->stride *= 2;
        else if (isfinite(series->certain_excess_ns))
            series->certain_excess_ns *= 4;
        else
            return;

        struct point *points = series->points.items;
        for (size_t i = 0; i < series->points.count; i++)
            kept += draw(series, &points[i], points[i].excess_ns, &points[kept]);
        series->points.count = kept;
    }
    if (series->points.capacity > limit) {
        series->points.items = xreallocarray(series->points.items, limit, sizeof(struct point));
        series->points.capacity = limit;
    }
}

size_t series_find(const struct series *series, int64_t time_ns)
{
    return stats_lower_bound(series->points.items, series->points.count, sizeof(struct point),
                             time_ns);
}

double points_quantile(const struct point *const *points, size_t count, enum metric metric,
                       double share)
{
    float *values = xreallocarray(NULL, count, sizeof *values);
    size_t known = 0;

    for (size_t i = 0; i < count; i++)
        if (!isnan(points[i]->ns[metric]))
            values[known++] = points[i]->ns[metric];

    double quantile = stats_select(values, known, share);
    free(values);
    return quantile;
}

float *series_values(const struct series *series, enum metric metric, size_t *count)
{
    float *values = xreallocarray(NULL, series->points.count, sizeof *values);
    *count = 0;
    for (size_t i = 0; i < series->points.count; i++) {
        const struct point *point = &series->points.items[i];
        if (point->sampled && !isnan(point->ns[metric]))
            values[(*count)++] = point->ns[metric];
    }
    return values;
}
