#include "analyzer/contrast/conditions.h"

#include "analyzer/model/stats.h"
#include "analyzer/model/telemetry.h"
#include "preload/trace/facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BRUSH_PERCENT = 5,      /* less overlap is a brush at either end of a launch */
    MOST_READ = 256,        /* launches of a series: they give a share to within a few percent */
    SPANS_LOOKED_BACK = 64, /* for one that began earlier and still lasts */
};

struct launches {
    const struct run *run;
    const struct point *const *points;
    size_t count;
};

static void read_gpu(float reading[READING_COUNT], struct launches launches, uint32_t device)
{
    struct gpu_state gpu =
        gpu_state_at_points(launches.run, device, launches.points, launches.count);
    int64_t start_ns = launches.points[launches.count / 2]->start_ns;

    reading[READING_SM_MHZ] = (float)gpu.sm_mhz;
    reading[READING_MEM_MHZ] = (float)gpu.mem_mhz;
    reading[READING_TEMP_C] = (float)gpu.temp_c;
    reading[READING_POWER_W] = (float)gpu.power_w;
    reading[READING_PROCESSES] = (float)gpu.processes;
    reading[READING_POWER_CAPPED] = (float)gpu.power_capped;
    reading[READING_TOO_HOT] = (float)gpu.too_hot;
    reading[READING_BRAKED] = (float)gpu.slowed_by_hardware;
    reading[READING_CLOCK_SET] = (float)gpu.set_by_user;
    reading[READING_STARTING_MHZ] =
        (float)gpu_state_between(launches.run, device, start_ns, start_ns + 1).sm_mhz;
}

static struct host_state host_until(const struct run *run, const struct point *point,
                                    int64_t from_ns)
{
    return host_state_of_stream(run, point->lane, from_ns, point->start_ns + 1);
}

static void set_host(float reading[READING_COUNT], struct host_state host, double divisor)
{
    reading[READING_COMPUTING] = (float)(host.computing / divisor);
    reading[READING_RUN_QUEUE] = (float)(host.run_queue / divisor);
    reading[READING_THROTTLED] = (float)(host.throttled / divisor);
}

/* When a launch's time in a metric began. A gap comes before its wait. */
static int64_t beginning_ns(const struct point *point, enum metric metric)
{
    float idle_ns = metric == METRIC_GAP ? point_idle_ns(point) : point->ns[METRIC_WAIT];

    return point->start_ns - (metric != METRIC_DURATION && idle_ns > 0 ? (int64_t)idle_ns : 0);
}

/* From the host's samples on either side of each wait or gap. */
static void read_host_while_idle(float reading[READING_COUNT], struct launches launches,
                                 enum metric metric)
{
    struct host_state sum = {0};
    double late_ns = 0;

    for (size_t i = 0; i < launches.count; i++) {
        const struct point *point = launches.points[i];
        struct host_state host = host_until(launches.run, point, beginning_ns(point, metric));

        if (isnan(host.computing))
            continue;
        sum.span_ns += host.span_ns;
        sum.computing += host.computing * host.span_ns;
        sum.run_queue += host.run_queue * host.span_ns;
        sum.throttled += host.throttled * host.span_ns;
        late_ns += clamped(point->ns[metric], 0, host.span_ns);
    }
    set_host(reading, sum, sum.span_ns);
    reading[READING_LATE] = (float)(late_ns / sum.span_ns);
}

static void read_spans(float reading[READING_COUNT], struct launches launches, enum metric metric)
{
    const struct trace_span *spans = launches.run->spans.items;
    double covered_ns[TRACE_SPAN_KIND_COUNT] = {0}, all_ns = 1;

    for (size_t p = 0; p < launches.count; p++) {
        double ns = greater(launches.points[p]->ns[metric], 0);
        int64_t from_ns = beginning_ns(launches.points[p], metric);
        int64_t until_ns = from_ns + (int64_t)ns;
        size_t end = stats_lower_bound(spans, launches.run->spans.count, sizeof *spans, until_ns);

        all_ns += ns;
        for (size_t i = end - MIN_OF(end, SPANS_LOOKED_BACK); i < end; i++)
            if ((uint64_t)spans[i].kind < TRACE_SPAN_KIND_COUNT)
                covered_ns[spans[i].kind] +=
                    greater((double)MIN_OF(spans[i].time_ns + spans[i].duration_ns, until_ns) -
                                (double)MAX_OF(spans[i].time_ns, from_ns),
                            0);
    }
    reading[READING_COMPILING] = (float)(covered_ns[TRACE_SPAN_JIT] / all_ns);
    reading[READING_LOADING] = (float)(covered_ns[TRACE_SPAN_LOADING] / all_ns);
    reading[READING_IN_CALL] = (float)(covered_ns[TRACE_SPAN_SLOW_CALL] / all_ns);
    reading[READING_IN_RECORDER] = (float)(covered_ns[TRACE_SPAN_RECORDER] / all_ns);
}

static void rank_neighbour(struct neighbour ranked[NEIGHBOURS], struct neighbour neighbour)
{
    for (size_t i = 0; i < NEIGHBOURS; i++)
        if (neighbour.share > ranked[i].share) {
            struct neighbour displaced = ranked[i];

            ranked[i] = neighbour;
            neighbour = displaced;
        }
}

static void read_neighbours(struct neighbour ranked[NEIGHBOURS], struct launches launches,
                            enum proximity proximity)
{
    int64_t *keys = xreallocarray(NULL, launches.count, sizeof *keys); /* name, then shape */
    float each = 1 / (float)launches.count;
    struct neighbour neighbour = {0};
    size_t count = 0;

    for (size_t i = 0; i < launches.count; i++) {
        const struct point *point = launches.points[i];
        uint32_t shape = proximity == PRECEDED_BY ? point->previous
                         : point->overlap         ? point->beside
                                                  : TRACE_NO_ID;

        if (shape != TRACE_NO_ID)
            keys[count++] = (int64_t)run_shape(launches.run, shape)->name << 32 | shape;
    }
    qsort(keys, count, sizeof *keys, stats_by_leading_key);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keys[end] == keys[first])
            end++;

        float share = each * (float)(end - first);
        neighbour.share += share;
        if (share > neighbour.shape_share)
            neighbour = (struct neighbour){(uint32_t)keys[first], neighbour.share, share};
        if (end == count || keys[end] >> 32 != keys[first] >> 32) {
            rank_neighbour(ranked, neighbour);
            neighbour = (struct neighbour){0};
        }
    }
    free(keys);
}

static double median_of(struct launches launches, enum metric metric)
{
    return points_quantile(launches.points, launches.count, metric, 0.5);
}

static void read_points(float reading[READING_COUNT], struct launches launches, bool by_events)
{
    double overlap = 0, beside_work = 0, beside_transfer = 0, paused = 0, first = 0, exposed = 0;
    double count = (double)launches.count, placed = launches.run->has_starts ? count : NAN;

    for (size_t i = 0; i < launches.count; i++) {
        const struct point *point = launches.points[i];
        bool beside = point->overlap >= BRUSH_PERCENT && point->beside != TRACE_NO_ID;

        overlap += point->overlap / 100.0;
        beside_work += beside;
        beside_transfer += beside && run_shape(launches.run, point->beside)->kind >= TRACE_COPY;
        paused += point_idle_ns(point) >= LEAST_PAUSE_NS;
        first += point->launch == 0;
        exposed += by_events && !point->queued;
    }
    reading[READING_OVERLAP] = (float)(overlap / placed);
    reading[READING_BESIDE_WORK] = (float)(beside_work / placed);
    reading[READING_BESIDE_TRANSFER] = (float)(beside_transfer / placed);
    reading[READING_AFTER_PAUSE] = (float)(paused / count);
    reading[READING_FIRST] = (float)(first / count);
    reading[READING_EXPOSED] = (float)(exposed / count);
    reading[READING_GAP_NS] = (float)median_of(launches, METRIC_GAP);
}

static float share_with(struct launches launches, enum trace_lane_flag flag)
{
    size_t count = 0;

    for (size_t i = 0; i < launches.count; i++)
        count += (run_lane(launches.run, launches.points[i]->lane)->flags & flag) != 0;
    return (float)count / (float)launches.count;
}

static void read_lanes(float reading[READING_COUNT], struct launches launches)
{
    const struct run *run = launches.run;

    reading[READING_PAGEABLE] = share_with(launches, TRACE_LANE_PAGEABLE);
    reading[READING_PINNED] = share_with(launches, TRACE_LANE_PINNED);
    /* Only a recorder that records activities marks that stream. */
    if (run->host_log.activities.count && run_fact(run, TRACE_WHOLE_RUN, FACT_KWATCH))
        reading[READING_LEGACY_STREAM] = share_with(launches, TRACE_LANE_LEGACY_STREAM);
}

static void read_launches(struct conditions *conditions, const struct series *series,
                          struct launches launches)
{
    const struct run *run = launches.run;
    float *reading = conditions->reading;

    conditions_set_shape(conditions, run_shape(run, series->shape));
    conditions->launches = (double)launches.count;
    reading[READING_BY_EVENTS] = series->timer == TRACE_TIMER_EVENTS;
    reading[READING_BY_OPENCL] = series->timer == TRACE_TIMER_OPENCL;
    reading[READING_IMPORTED] = series->timer == TRACE_TIMER_IMPORTED;
    reading[READING_LEFT_OUT] = (float)(1 - 1 / series->scale);
    if (launches.count == 0)
        return;
    reading[READING_SKEW] = (float)((double)series->total_ns / (double)series->timed /
                                    greater(median_of(launches, METRIC_DURATION), 1));
    set_host(reading,
             host_until(run, launches.points[launches.count - 1], launches.points[0]->start_ns), 1);
    read_gpu(reading, launches, series->device);
    read_lanes(reading, launches);
    read_points(reading, launches, series->timer == TRACE_TIMER_EVENTS);
    for (enum proximity proximity = 0; proximity < PROXIMITY_COUNT; proximity++)
        read_neighbours(conditions->neighbours[proximity], launches, proximity);
}

struct conditions conditions_of_launches(const struct run *run, const struct series *series,
                                         const struct point *const *points, size_t count,
                                         enum metric metric)
{
    struct launches launches = {run, points, count};
    struct conditions conditions =
        conditions_of_period(run, series->device, count ? points[0]->start_ns : run->until_ns,
                             count ? point_end_ns(points[count - 1]) : run->until_ns);

    read_launches(&conditions, series, launches);
    if (metric != METRIC_DURATION)
        read_host_while_idle(conditions.reading, launches, metric);
    if (run->spans.count)
        read_spans(conditions.reading, launches, metric);
    return conditions;
}

struct conditions conditions_of_series(const struct run *run, const struct series *series,
                                       const struct conditions *period)
{
    const struct point *points[MOST_READ];
    size_t taken = MIN_OF(series->points.count, MOST_READ), count = 0;
    struct conditions conditions = *period;

    for (size_t i = 0; i < taken; i++) {
        points[count] = &series->points.items[stats_spread_index(i, taken, series->points.count)];
        count += points[count]->sampled;
    }
    read_launches(&conditions, series, (struct launches){run, points, count});

    struct argument_rows changes =
        argument_log_find(&run->argument_log, &conditions.shape, TRACE_ARGUMENTS_CHANGED);
    for (const struct trace_arguments *row = changes.first; row != changes.end; row++)
        conditions.changed_arguments |= row->numbers;
    return conditions;
}

void conditions_set_shape(struct conditions *conditions, const struct trace_shape *shape)
{
    conditions->shape = *shape;
    conditions->reading[READING_SIZE] = (float)shape_size(shape);
}

void conditions_add(struct conditions *sum, const struct conditions *more, double weight)
{
    bool first = sum->weight == 0;

    weight = greater(weight, 1);
    sum->weight += weight;
    sum->launches += more->launches;
    for (size_t i = 0; i < READING_COUNT; i++) {
        float *mean = &sum->reading[i];

        if (first || isnan(*mean))
            *mean = more->reading[i];
        else if (!isnan(more->reading[i]))
            *mean += (float)((more->reading[i] - *mean) * weight / sum->weight);
    }
    if (weight > sum->heaviest) {
        sum->heaviest = weight;
        sum->shape = more->shape;
        sum->changed_arguments = more->changed_arguments;
        sum->sm = more->sm;
        sum->sm_count = more->sm_count;
        memcpy(sum->neighbours, more->neighbours, sizeof sum->neighbours);
    }
}

double conditions_growth(const struct conditions conditions[2], enum reading reading)
{
    return conditions[1].reading[reading] - conditions[0].reading[reading];
}
