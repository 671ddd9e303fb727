#include "analyzer/model/estimator.h"

#include "analyzer/base/memory.h"
#include "analyzer/model/stats.h"
#include "preload/trace/limits.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HELD = 1 << 15, /* launches: well within what the timeline can still put in order */
    MOST_WAITS = 1 << 16,
    EVENT_BIAS_NS = 2500, /* what events add to a duration on a busy stream */
    LEAST_DURATION_NS = 500,
    /* A launch that starts so long after its call was queued, and a wait so long was needed. */
    QUEUED_NS = 50000,
};

/* A new duration has this weight in its shape's mean, and counts as at most so many times that. */
static const double NEW_WEIGHT = 0.2, MOST_OUTLIER = 8;

/* Time beyond so many times the usual durations is taken for waiting, as for another stream. */
static const double MOST_STRETCH = 4;

struct held {
    struct trace_launch launch;
    int64_t ready_ns;     /* when it would start on an idle device */
    int64_t next_call_ns; /* of any stream */
    bool is_left_out;     /* or else a node of the graph before it */
};

struct queue {
    LIST(struct held) held;
    int64_t free_ns; /* when the work before those ends */
    uint64_t since;  /* the number of the first of them */
};

struct host_wait {
    int64_t from_ns, until_ns;
};

struct means {
    LIST(float) ns; /* 0 until one is timed */
};

struct estimator {
    const struct trace_catalog *catalog;
    struct estimator_sink sink;
    LIST(struct queue) queues;
    LIST(struct host_wait) waits; /* in order */
    struct means by_shape, by_name;
    float lead_ns;    /* from a call to the start of its timing, on an idle device */
    float latency_ns; /* and to that of its work */
    uint64_t count;   /* of launches */
    struct {
        uint32_t stream;
        size_t place; /* one more than its index among the held, or 0 */
    } latest;
};

struct estimator *estimator_new(const struct trace_catalog *catalog, struct estimator_sink sink)
{
    struct estimator *estimator = xcalloc(1, sizeof *estimator);

    *estimator = (struct estimator){.catalog = catalog, .sink = sink};
    return estimator;
}

static float *mean_of(struct means *means, uint32_t id)
{
    while (means->ns.count <= id)
        *LIST_ADD(&means->ns) = 0;
    return &means->ns.items[id];
}

static float *name_mean_of(struct estimator *estimator, uint32_t shape)
{
    return mean_of(&estimator->by_name, trace_catalog_shapes(estimator->catalog)[shape].name);
}

static void learn(float *mean_ns, double ns)
{
    ns = greater(ns, LEAST_DURATION_NS);
    *mean_ns +=
        (float)(*mean_ns > 0 ? NEW_WEIGHT * (lesser(ns, MOST_OUTLIER * *mean_ns) - *mean_ns) : ns);
}

static int64_t usual_ns(struct estimator *estimator, uint32_t shape)
{
    float ns = *mean_of(&estimator->by_shape, shape);

    return (int64_t)clamped(ns > 0 ? ns : *name_mean_of(estimator, shape), LEAST_DURATION_NS,
                            (double)TRACE_MAX_DURATION_NS / MOST_HELD);
}

/* Runs some launches through the queue, at so many times their durations. Returns the last that
 * found it empty, or else the first. */
static struct held *run_queue(struct held *first, struct held *end, int64_t *free_ns, double scale)
{
    struct held *head = first;

    for (struct held *held = first; held < end; held++) {
        if (!held->is_left_out)
            continue;
        head = held->ready_ns >= *free_ns ? held : head;
        held->launch.start_ns = MAX_OF(held->ready_ns, *free_ns);
        held->launch.duration_ns = (int64_t)(scale * (double)held->launch.duration_ns);
        *free_ns = held->launch.start_ns + held->launch.duration_ns;
    }
    return head;
}

/* The greatest scale of their durations at which the launches have ended by a moment. */
static double scale_to_end(const struct held *head, const struct held *end, int64_t until_ns)
{
    double scale = MOST_STRETCH, later_ns = 0;

    for (const struct held *held = end; held-- > head;) {
        int64_t from_ns = held == head ? held->launch.start_ns : held->ready_ns;

        if (held->is_left_out) {
            later_ns += (double)held->launch.duration_ns;
            scale = lesser(scale, (double)(until_ns - from_ns) / later_ns);
        }
    }
    return greater(scale, 0);
}

/* Places launches that are known to have ended by a moment, or just then. */
static void place(struct queue *queue, struct held *first, struct held *end, int64_t until_ns,
                  bool just_then)
{
    struct held *head = run_queue(first, end, &queue->free_ns, 1);

    if (first == end || !head->is_left_out || (queue->free_ns <= until_ns && !just_then))
        return;
    queue->free_ns = head->launch.start_ns;
    run_queue(head, end, &queue->free_ns, scale_to_end(head, end, until_ns));
}

/* When the wait for the device ended that came right after a launch; or 0. */
static int64_t awaited_until_ns(const struct estimator *estimator, const struct held *held)
{
    const struct host_wait *waits = estimator->waits.items;
    size_t at =
        stats_lower_bound(waits, estimator->waits.count, sizeof *waits, held->launch.call_ns);

    return at < estimator->waits.count && waits[at].from_ns < held->next_call_ns &&
                   waits[at].until_ns <= held->next_call_ns
               ? waits[at].until_ns
               : 0;
}

/* `next` is the timed launch that follows those that are held, or NULL. */
static void release(struct estimator *estimator, struct queue *queue,
                    const struct trace_launch *next)
{
    struct held *first = queue->held.items, *end = first + queue->held.count;

    for (struct held *held = first; held < end; held++) {
        if (!held->is_left_out)
            continue;
        held->launch.duration_ns = usual_ns(estimator, held->launch.shape);

        bool pauses = held->next_call_ns - held->launch.call_ns >= QUEUED_NS;
        int64_t until_ns = pauses ? awaited_until_ns(estimator, held) : 0;
        if (!until_ns)
            continue;
        place(queue, first, held + 1, until_ns, true);
        if (queue->free_ns < until_ns) {
            held->launch.start_ns += until_ns - queue->free_ns;
            queue->free_ns = until_ns;
        }
        for (first = held + 1; first < end && !first->is_left_out;)
            first++;
    }
    place(queue, first, end, next ? next->start_ns : INT64_MAX,
          next && next->call_ns != TRACE_UNKNOWN && next->start_ns - next->call_ns >= QUEUED_NS);

    for (struct held *held = queue->held.items; held < end; held++) {
        if (held->is_left_out && next)
            held->launch.start_ns = MIN_OF(held->launch.start_ns, next->start_ns);
        estimator->sink.take(estimator->sink.context, &held->launch, 0);
    }
    queue->held.count = 0;
    if (queue == &estimator->queues.items[estimator->latest.stream])
        estimator->latest.place = 0;
}

/* A wait for an event may be one for earlier work. */
static bool empties_the_queue(const struct estimator *estimator, const struct trace_activity *row)
{
    return (row->kind == TRACE_ACTIVITY_SYNC || row->kind == TRACE_ACTIVITY_COPY) &&
           row->count == 1 && row->duration_ns >= QUEUED_NS && trace_is_time(row->time_ns) &&
           !strstr(trace_catalog_string(estimator->catalog, row->name), "Event");
}

void estimator_begin_batch(struct estimator *estimator, const struct trace_batch *batch)
{
    size_t old = estimator->waits.count;

    for (size_t i = 0; i < batch->activities.count; i++) {
        const struct trace_activity *row = &batch->activities.rows[i];

        if (empties_the_queue(estimator, row))
            *LIST_ADD(&estimator->waits) =
                (struct host_wait){row->time_ns, row->time_ns + row->duration_ns};
    }

    struct host_wait *waits = estimator->waits.items;
    if (estimator->waits.count > old)
        qsort(waits, estimator->waits.count, sizeof *waits, stats_by_leading_key);
    if (estimator->waits.count > MOST_WAITS) {
        memmove(waits, waits + estimator->waits.count - MOST_WAITS / 2,
                MOST_WAITS / 2 * sizeof *waits);
        estimator->waits.count = MOST_WAITS / 2;
    }
    for (size_t i = 0; i < estimator->queues.count; i++)
        if (estimator->count - estimator->queues.items[i].since > MOST_HELD)
            release(estimator, &estimator->queues.items[i], NULL);
}

/* Returns what the timer added. On an idle stream the first event runs ahead of the launch, by
 * about as long as a call takes to reach the device. */
static int64_t add_timed(struct estimator *estimator, struct queue *queue,
                         const struct trace_launch *launch, enum trace_timer timer)
{
    double bias_ns = timer == TRACE_TIMER_EVENTS ? EVENT_BIAS_NS : 0;
    bool has_start = launch->start_ns != TRACE_UNKNOWN;

    release(estimator, queue, has_start ? launch : NULL);
    if (has_start && queue->free_ns < launch->call_ns &&
        launch->start_ns - launch->call_ns < QUEUED_NS) {
        learn(&estimator->lead_ns, (double)(launch->start_ns - launch->call_ns));
        estimator->latency_ns = (float)(estimator->lead_ns + bias_ns);
        bias_ns = bias_ns > 0 ? greater(bias_ns, estimator->lead_ns) : 0;
    }

    double ns = greater((double)launch->duration_ns - bias_ns, LEAST_DURATION_NS);
    learn(mean_of(&estimator->by_shape, launch->shape), ns);
    learn(name_mean_of(estimator, launch->shape), ns);
    if (has_start)
        queue->free_ns = launch->start_ns + launch->duration_ns;
    return MAX_OF(launch->duration_ns - (int64_t)ns, 0);
}

void estimator_add(struct estimator *estimator, uint32_t stream, const struct trace_launch *launch)
{
    enum trace_timer timer = trace_catalog_lanes(estimator->catalog)[launch->lane].timer;
    bool is_node = timer == TRACE_UNTIMED_IN_GRAPH, is_called = launch->call_ns != TRACE_UNKNOWN;
    bool is_left_out = timer == TRACE_UNTIMED_BUDGET && is_called;

    while (estimator->queues.count <= stream)
        *LIST_ADD(&estimator->queues) = (struct queue){.free_ns = -TRACE_MAX_TIME_NS};
    if (estimator->latest.place && is_called && !is_node) {
        struct queue *latest = &estimator->queues.items[estimator->latest.stream];

        latest->held.items[estimator->latest.place - 1].next_call_ns = launch->call_ns;
        estimator->latest.place = 0;
    }

    struct queue *queue = &estimator->queues.items[stream];
    int64_t bias_ns = 0;
    estimator->count++;
    if (timer < TRACE_UNTIMED_BUDGET)
        bias_ns = add_timed(estimator, queue, launch, timer);
    else if (queue->held.count == MOST_HELD || !(is_left_out || is_node))
        release(estimator, queue, NULL);
    if (!is_left_out && !(is_node && queue->held.count)) {
        estimator->sink.take(estimator->sink.context, launch, bias_ns);
        return;
    }
    queue->since = queue->held.count ? queue->since : estimator->count;
    *LIST_ADD(&queue->held) = (struct held){
        *launch, launch->call_ns + (int64_t)estimator->latency_ns, launch->call_ns, is_left_out};
    if (is_left_out) {
        estimator->latest.stream = stream;
        estimator->latest.place = queue->held.count;
    }
}

void estimator_end(struct estimator *estimator)
{
    for (size_t i = 0; i < estimator->queues.count; i++) {
        release(estimator, &estimator->queues.items[i], NULL);
        free(estimator->queues.items[i].held.items);
    }
    free(estimator->queues.items);
    free(estimator->waits.items);
    free(estimator->by_shape.ns.items);
    free(estimator->by_name.ns.items);
    free(estimator);
}
