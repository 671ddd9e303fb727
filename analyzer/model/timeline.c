#include "analyzer/model/timeline.h"

#include "analyzer/model/intervals.h"
#include "analyzer/model/stats.h"
#include "preload/trace/limits.h"

#include <math.h>
#include <stdlib.h>

enum {
    HELD_BACK = 1 << 17, /* launches: a second's worth at the rate of a launch-bound program */
    HELD_BACK_ALONE = 1 << 12, /* while there is one stream, only its own disorder needs room */
    MOST_DISORDER = 256,       /* launches that one may overtake on its own stream */
    MOST_RUNNING = 32,         /* launches followed at once on a device */
};

struct stream {
    struct timeline_launch *ring;
    size_t head, count, capacity; /* a power of two */
    uint32_t device;
};

struct running {
    struct timeline_launch launch;
    int64_t end_ns;
    int64_t overlap_ns, overlap_until_ns, longest_overlap_ns;
};

struct device_clock {
    bool known;        /* nothing untimed or missing may have run since busy_until_ns */
    bool is_estimated; /* busy_until_ns is, so it is good for a gap and too rough for a wait */
    int64_t last_start_ns, busy_until_ns;
    int64_t counted_ns, kernels_until_ns; /* the end of the last turn, and of the last kernel */
    int64_t lag_ns;                       /* from the last timed launch's call to its start */
    int64_t replay_ns;                    /* of the last launch */
    uint32_t last_shape;
    LIST(struct running) running;
};

/* A stream's place in the heap that merges them. */
struct head {
    int64_t start_ns;
    struct stream *stream;
};

struct timeline {
    struct timeline_sink sink;
    LIST(struct stream) streams;
    LIST(struct device_clock) devices;
    LIST(struct head) heap;
    size_t held;
    struct intervals holes, recorder;
};

struct timeline *timeline_new(struct timeline_sink sink)
{
    struct timeline *timeline = xcalloc(1, sizeof *timeline);
    timeline->sink = sink;
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->streams.count; i++)
        free(timeline->streams.items[i].ring);
    for (size_t i = 0; i < timeline->devices.count; i++)
        free(timeline->devices.items[i].running.items);
    free(timeline->streams.items);
    free(timeline->devices.items);
    free(timeline->heap.items);
    free(timeline->holes.list.items);
    free(timeline->recorder.list.items);
    free(timeline);
}

void timeline_add_stream(struct timeline *timeline, uint32_t device)
{
    *LIST_ADD(&timeline->streams) = (struct stream){.device = device};
    while (timeline->devices.count <= device)
        *LIST_ADD(&timeline->devices) = (struct device_clock){.last_start_ns = INT64_MIN,
                                                              .busy_until_ns = INT64_MIN,
                                                              .counted_ns = INT64_MIN,
                                                              .kernels_until_ns = INT64_MIN,
                                                              .last_shape = TRACE_NO_ID};
}

void timeline_note(struct timeline *timeline, const struct trace_batch *batch)
{
    for (size_t i = 0; i < batch->losses.count; i++) {
        const struct trace_loss *loss = &batch->losses.rows[i];
        int64_t from_ns = trace_is_time(loss->from_ns) ? loss->from_ns : loss->until_ns;
        int64_t until_ns = trace_is_time(loss->until_ns) ? loss->until_ns : loss->from_ns;

        if (trace_is_time(from_ns))
            intervals_add(&timeline->holes, from_ns - 1, MAX_OF(until_ns, from_ns) + 1);
    }
    for (size_t i = 0; i < batch->spans.count; i++) {
        const struct trace_span *span = &batch->spans.rows[i];
        bool holds_up = span->kind == TRACE_SPAN_RECORDER || span->kind == TRACE_SPAN_TIMER_CHANGE;

        if (holds_up && trace_is_time(span->time_ns) && span->duration_ns > 0 &&
            trace_is_time(span->duration_ns))
            intervals_add(&timeline->recorder, span->time_ns, span->time_ns + span->duration_ns);
    }
}

static struct timeline_launch *queued(const struct stream *stream, size_t index)
{
    return &stream->ring[(stream->head + index) & (stream->capacity - 1)];
}

static void grow(struct stream *stream)
{
    size_t capacity = stream->capacity ? 2 * stream->capacity : 4;
    struct timeline_launch *ring = xreallocarray(NULL, capacity, sizeof *ring);
    for (size_t i = 0; i < stream->count; i++)
        ring[i] = *queued(stream, i);
    free(stream->ring);
    *stream = (struct stream){ring, 0, stream->count, capacity, stream->device};
}

struct timeline_launch *timeline_add(struct timeline *timeline, uint32_t id, int64_t start_ns)
{
    struct stream *stream = &timeline->streams.items[id];
    if (stream->count == stream->capacity)
        grow(stream);
    size_t at = stream->count++;
    for (; at > 0 && queued(stream, at - 1)->point.start_ns > start_ns &&
           stream->count - at <= MOST_DISORDER;
         at--)
        *queued(stream, at) = *queued(stream, at - 1);
    timeline->held++;
    return queued(stream, at);
}

static void pass_on(const struct timeline *timeline, struct running *running)
{
    struct timeline_launch *launch = &running->launch;
    launch->point.overlap =
        running->overlap_ns ? (uint8_t)(100.0 * running->overlap_ns / launch->duration_ns) : 0;
    timeline->sink.take(timeline->sink.context, launch);
}

/* Passes on the launches that have ended, and the oldest if there is no room for another. */
static void retire(struct timeline *timeline, uint32_t device, int64_t now_ns)
{
    struct device_clock *clock = &timeline->devices.items[device];
    size_t kept = 0;
    for (size_t i = 0; i < clock->running.count; i++) {
        struct running *running = &clock->running.items[i];
        if (running->end_ns <= now_ns || (i == 0 && clock->running.count == MOST_RUNNING))
            pass_on(timeline, running);
        else
            clock->running.items[kept++] = *running;
    }
    clock->running.count = kept;
}

static void note_overlap(struct running *running, uint32_t shape, int64_t from_ns, int64_t until_ns)
{
    if (until_ns - from_ns > running->longest_overlap_ns) {
        running->longest_overlap_ns = until_ns - from_ns;
        running->launch.point.beside = shape;
    }
    from_ns = MAX_OF(from_ns, running->overlap_until_ns);
    if (until_ns > from_ns) {
        running->overlap_ns += until_ns - from_ns;
        running->overlap_until_ns = until_ns;
    }
}

/* The device's idle time before a launch is a gap up to the call, and a wait from then on. The
 * recorder's own time is in neither. */
static void split_idle_time(struct timeline *timeline, const struct device_clock *clock,
                            struct timeline_launch *launch, struct turn *turn)
{
    struct point *point = &launch->point;
    int64_t start_ns = point->start_ns, from_ns = MIN_OF(clock->counted_ns, start_ns);

    point->ns[METRIC_WAIT] = point->ns[METRIC_GAP] = NAN;
    turn->gap_ns = start_ns - from_ns;
    if (launch->follows_hole || intervals_cover_ns(&timeline->holes, from_ns, start_ns)) {
        turn->gap_part = PART_HOLE;
    } else if (!clock->known) {
        turn->gap_part = PART_UNTIMED;
    } else if (launch->call_ns == TRACE_UNKNOWN) {
        turn->gap_part = PART_IDLE;
    } else if (start_ns >= clock->last_start_ns) {
        from_ns = MIN_OF(clock->busy_until_ns, start_ns);

        int64_t call_ns = MIN_OF(MAX_OF(launch->call_ns, from_ns), start_ns);
        int64_t idle_ns = turn->gap_ns;
        int64_t gap_ns =
            call_ns - from_ns - intervals_cover_ns(&timeline->recorder, from_ns, call_ns);
        int64_t wait_ns =
            start_ns - call_ns - intervals_cover_ns(&timeline->recorder, call_ns, start_ns);
        point->ns[METRIC_GAP] = (float)gap_ns;
        point->ns[METRIC_WAIT] = clock->is_estimated ? NAN : (float)wait_ns;
        turn->wait_ns = MIN_OF(wait_ns, idle_ns);
        turn->gap_ns = MIN_OF(gap_ns, idle_ns - turn->wait_ns);
        turn->recorder_ns = idle_ns - turn->wait_ns - turn->gap_ns;
    }
}

/* A launch that was not timed is taken to have waited as long as the last that was. */
static void count_untimed(struct device_clock *clock, const struct timeline_launch *launch,
                          struct turn *turn)
{
    turn->gap_ns = MAX_OF(launch->point.start_ns + clock->lag_ns - clock->counted_ns, 0);
    turn->gap_part = launch->follows_hole ? PART_HOLE : PART_UNTIMED;
    clock->kernels_until_ns = clock->counted_ns + turn->gap_ns;
}

static void count_timed(struct device_clock *clock, const struct timeline_launch *launch,
                        struct turn *turn)
{
    int64_t start_ns = launch->point.start_ns, end_ns = start_ns + launch->duration_ns;

    turn->busy_ns = MAX_OF(end_ns - MAX_OF(start_ns, clock->counted_ns), 0);
    turn->hidden_ns = (float)(launch->duration_ns - turn->busy_ns);

    int64_t bias_ns = MIN_OF(launch->bias_ns, turn->busy_ns);
    turn->busy_ns -= bias_ns;
    turn->recorder_ns += bias_ns;
    if (launch->is_transfer)
        return;
    turn->kernel_ns = MAX_OF(end_ns - MAX_OF(start_ns, clock->kernels_until_ns) - bias_ns, 0);
    clock->kernels_until_ns = MAX_OF(clock->kernels_until_ns, end_ns);
    clock->lag_ns = launch->call_ns == TRACE_UNKNOWN ? 0 : MAX_OF(start_ns - launch->call_ns, 0);
}

/* Passes on the launch's turn, and sets its wait and its gap. */
static void take_turn(struct timeline *timeline, uint32_t device, struct timeline_launch *launch)
{
    struct device_clock *clock = &timeline->devices.items[device];
    int64_t start_ns = launch->point.start_ns;
    bool is_first = clock->counted_ns == INT64_MIN;
    struct turn turn = {.shape = launch->shape,
                        .name = launch->name,
                        .range = launch->range,
                        .lane = launch->point.lane,
                        .gap_part = PART_HOST,
                        .is_transfer = launch->is_transfer};

    turn.in_replay = launch->replay_ns != TRACE_UNKNOWN && launch->replay_ns == clock->replay_ns;
    clock->replay_ns = launch->replay_ns;
    if (is_first) {
        bool called = launch->call_ns != TRACE_UNKNOWN && !launch->follows_hole;
        clock->counted_ns = called ? MIN_OF(launch->call_ns, start_ns) : start_ns;
        launch->point.ns[METRIC_WAIT] = launch->point.ns[METRIC_GAP] = NAN;
        turn.wait_ns = start_ns - clock->counted_ns;
    }
    if (launch->duration_ns != TRACE_UNKNOWN) {
        if (!is_first)
            split_idle_time(timeline, clock, launch, &turn);
        count_timed(clock, launch, &turn);
    } else if (!is_first) {
        count_untimed(clock, launch, &turn);
    }
    timeline->sink.take_turn(timeline->sink.context, device, &turn, clock->counted_ns);
    clock->counted_ns += turn_length_ns(&turn);
}

/* Keeps a launch until it has ended, to see what else runs in its time. */
static void follow(struct device_clock *clock, const struct timeline_launch *launch)
{
    int64_t start_ns = launch->point.start_ns;
    struct running *new = LIST_ADD(&clock->running);
    *new = (struct running){
        .launch = *launch, .end_ns = start_ns + launch->duration_ns, .overlap_until_ns = start_ns};
    for (struct running *old = clock->running.items; old < new; old++) {
        int64_t from_ns = MAX_OF(start_ns, old->launch.point.start_ns);
        int64_t until_ns = MIN_OF(new->end_ns, old->end_ns);
        note_overlap(old, launch->shape, from_ns, until_ns);
        note_overlap(new, old->launch.shape, from_ns, until_ns);
    }
}

/* No launch that is still to come starts before `next_ns`. */
static void start(struct timeline *timeline, uint32_t device, struct timeline_launch *launch,
                  int64_t next_ns)
{
    struct device_clock *clock = &timeline->devices.items[device];
    take_turn(timeline, device, launch);
    if (launch->duration_ns == TRACE_UNKNOWN) {
        clock->known = false;
        clock->last_shape = launch->shape;
        return;
    }
    int64_t start_ns = launch->point.start_ns, end_ns = start_ns + launch->duration_ns;
    launch->point.ns[METRIC_DURATION] = (float)launch->duration_ns;
    launch->point.previous = clock->last_shape;
    launch->point.beside = TRACE_NO_ID;
    launch->point.overlap = 0;
    clock->known = true;
    clock->last_shape = launch->shape;
    clock->last_start_ns = MAX_OF(clock->last_start_ns, start_ns);
    clock->busy_until_ns = MAX_OF(clock->busy_until_ns, end_ns);
    clock->is_estimated = launch->is_estimated;
    if (launch->is_estimated)
        return;

    if (clock->running.count)
        retire(timeline, device, start_ns);
    if (clock->running.count == 0 && end_ns <= next_ns)
        timeline->sink.take(timeline->sink.context, launch);
    else
        follow(clock, launch);
}

static void sift_down(struct head *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].start_ns < heap[child].start_ns;
        if (heap[at].start_ns <= heap[child].start_ns)
            return;
        struct head parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static void drain(struct timeline *timeline, size_t held)
{
    timeline->heap.count = 0;
    for (size_t i = 0; i < timeline->streams.count; i++) {
        struct stream *stream = &timeline->streams.items[i];
        if (stream->count)
            *LIST_ADD(&timeline->heap) = (struct head){queued(stream, 0)->point.start_ns, stream};
    }
    struct head *heap = timeline->heap.items;
    size_t count = timeline->heap.count;
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);

    for (; count > 0 && timeline->held > held; timeline->held--) {
        struct stream *stream = heap[0].stream;
        struct timeline_launch *launch = queued(stream, 0);
        stream->head++;
        if (--stream->count)
            heap[0].start_ns = queued(stream, 0)->point.start_ns;
        else
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
        start(timeline, stream->device, launch, count ? heap[0].start_ns : INT64_MIN);
    }
}

void timeline_advance(struct timeline *timeline)
{
    size_t held = timeline->streams.count > 1 ? HELD_BACK : HELD_BACK_ALONE;
    /* A drain looks at every stream, so it waits until it has as many launches to pass on. */
    if (timeline->held > held + timeline->streams.count)
        drain(timeline, held);
}

void timeline_finish(struct timeline *timeline)
{
    drain(timeline, 0);
    for (size_t device = 0; device < timeline->devices.count; device++)
        retire(timeline, device, INT64_MAX);
}
