#include "analyzer/model/gather.h"

#include "analyzer/model/cutter.h"
#include "analyzer/model/estimator.h"
#include "analyzer/model/sizes.h"
#include "analyzer/model/stats.h"
#include "analyzer/model/store.h"
#include "preload/trace/limits.h"

#include <stdlib.h>

enum {
    MOST_UNFINISHED = 64,
    LAUNCHES_PER_ADVANCE = 1024, /* so that they are still in the processor's cache */
    /* A launch called this long before its stream is free reaches the device in time. */
    QUEUED_LEAD_NS = 20000,
};

/* Of all durations together, so that no sum overflows: some years. */
static const int64_t LONGEST_TOTAL_NS = INT64_C(1) << 57;

/* One shape on one device. */
struct slot {
    uint32_t device; /* TRACE_NO_ID until it is used */
    uint32_t ordinal;
    uint32_t name, kind;
    uint32_t in_replay; /* its launches so far in the latest replay of a graph that had it */
    int64_t replay_ns;
    uint32_t next; /* in `more_slots`, for another device */
    /* By timer, and by whether in a graph, where a kernel meets other conditions. */
    uint32_t series[TRACE_UNTIMED_BUDGET][2];
};

struct stream_state {
    uint64_t history; /* hashes of the last three names, 21 bits each */
    struct sizes sizes;
    int64_t last_start_ns, last_end_ns;
    size_t losses; /* how many had been seen at its last launch */
};

struct gather {
    struct run *run;
    struct store store;
    struct timeline *timeline;
    struct estimator *estimator;   /* from the first launch that a budget left out */
    LIST(struct cutter *) cutters; /* by device */
    const struct focus *foci;
    size_t focus_count;

    struct trace_catalog *stream_ids; /* lanes with only a device and a stream */
    LIST(uint32_t) lane_streams;
    LIST(struct stream_state) streams;
    LIST(struct slot) slots, more_slots;
    LIST(int64_t) name_launches; /* by string */
    LIST(uint32_t) name_shapes;  /* by string: how many it has had so far */

    int64_t first_ns[2]; /* of kernels and graphs, and of transfers */
    int64_t total_ns;
    size_t losses;
};

static void take_point(void *context, struct timeline_launch *launch)
{
    store_take(&((struct gather *)context)->store, launch);
}

/* Durations alone have no pace, and a second reading needs none. */
static void take_turn(void *context, uint32_t device, const struct turn *turn, int64_t from_ns)
{
    struct gather *gather = context;

    if (gather->focus_count || !(gather->run->has_starts || gather->run->has_calls))
        return;
    while (gather->cutters.count <= device) {
        struct cutter *cutter = cutter_new(gather->run, gather->cutters.count);
        *LIST_ADD(&gather->cutters) = cutter;
    }
    cutter_add(gather->cutters.items[device], turn, from_ns);
}

struct gather *gather_new(struct run *run, const struct focus *foci, size_t focus_count)
{
    struct gather *gather = xcalloc(1, sizeof *gather);
    gather->run = run;
    gather->store = store_of(run);
    gather->timeline = timeline_new((struct timeline_sink){take_point, take_turn, gather});
    gather->foci = foci;
    gather->focus_count = focus_count;
    gather->stream_ids = input_catalog_new();
    gather->first_ns[0] = gather->first_ns[1] = INT64_MAX;
    run->until_ns = INT64_MIN;
    return gather;
}

static struct slot blank_slot(uint32_t name, uint32_t kind)
{
    struct slot slot = {.device = TRACE_NO_ID, .name = name, .kind = kind, .next = TRACE_NO_ID};
    for (int timer = 0; timer < TRACE_UNTIMED_BUDGET; timer++)
        slot.series[timer][0] = slot.series[timer][1] = TRACE_NO_ID;
    return slot;
}

static void take_estimated(void *context, const struct trace_launch *launch, int64_t bias_ns);

static bool follow_catalog(struct gather *gather, struct error *error)
{
    struct run *run = gather->run;
    while (gather->name_launches.count < trace_catalog_string_count(run->catalog)) {
        *LIST_ADD(&gather->name_launches) = 0;
        *LIST_ADD(&gather->name_shapes) = 0;
    }
    for (uint32_t id = gather->slots.count; id < trace_catalog_shape_count(run->catalog); id++) {
        *LIST_ADD(&gather->slots) = blank_slot(run_shape(run, id)->name, run_shape(run, id)->kind);
        *LIST_ADD(&run->tallies) = (struct tally){0};
    }
    while (gather->lane_streams.count < trace_catalog_lane_count(run->catalog)) {
        const struct trace_lane *lane = run_lane(run, gather->lane_streams.count);
        if (!run_device(run, lane->device))
            return error_set(error, "device %u is past the limit of %d devices", lane->device,
                             TRACE_MAX_DEVICES);
        if (lane->timer == TRACE_UNTIMED_BUDGET && !gather->estimator)
            gather->estimator =
                estimator_new(run->catalog, (struct estimator_sink){take_estimated, gather});
        struct trace_lane key = {.device = lane->device, .stream = lane->stream};
        uint32_t id = trace_catalog_add_lane(gather->stream_ids, &key);
        if (id == TRACE_NO_ID)
            out_of_memory();
        if (id == gather->streams.count) {
            timeline_add_stream(gather->timeline, lane->device);
            *LIST_ADD(&gather->streams) = (struct stream_state){.last_start_ns = -TRACE_MAX_TIME_NS,
                                                                .last_end_ns = -TRACE_MAX_TIME_NS};
        }
        *LIST_ADD(&gather->lane_streams) = id;
    }
    return true;
}

static struct slot *find_slot(struct gather *gather, uint32_t shape, uint32_t device)
{
    struct slot *slot = &gather->slots.items[shape];
    while (slot->device != device) {
        if (slot->device == TRACE_NO_ID) {
            slot->device = device;
        } else if (slot->next != TRACE_NO_ID) {
            slot = &gather->more_slots.items[slot->next];
        } else {
            struct slot blank = blank_slot(slot->name, slot->kind);
            slot->next = gather->more_slots.count;
            slot = LIST_ADD(&gather->more_slots);
            *slot = blank;
        }
    }
    return slot;
}

static uint32_t find_series(struct run *run, struct slot *slot, uint32_t shape,
                            const struct trace_lane *lane)
{
    uint32_t *id = &slot->series[lane->timer][(lane->flags & TRACE_LANE_IN_GRAPH) != 0];
    if (*id == TRACE_NO_ID) {
        *id = run->series.count;
        *LIST_ADD(&run->series) = series_blank(shape, lane->device, lane->timer);
        run->series.items[*id].launches_before = run->devices.items[lane->device].launches - 1;
    }
    return *id;
}

enum interest {
    IGNORED,
    SURROUNDING,
    WANTED
};

static enum interest interest_in(const struct gather *gather, uint32_t shape, int64_t start_ns)
{
    const struct run_options *options = &gather->run->options;
    if (options->from_ns || options->until_ns) {
        int64_t first_ns = MIN_OF(gather->first_ns[0], start_ns);
        int64_t at_ns = start_ns - (options->resumed ? options->origin_ns : first_ns);
        if (at_ns < options->from_ns || (options->until_ns && at_ns > options->until_ns))
            return IGNORED;
    }
    enum interest interest = gather->focus_count ? IGNORED : WANTED;
    for (const struct focus *focus = gather->foci; focus < gather->foci + gather->focus_count;
         focus++) {
        if (start_ns < focus->from_ns || start_ns > focus->until_ns)
            continue;
        if (focus->shape == shape)
            return WANTED;
        interest = SURROUNDING;
    }
    return interest;
}

static bool in_limits(int64_t time_ns)
{
    return time_ns == TRACE_UNKNOWN ||
           (time_ns >= -TRACE_MAX_TIME_NS && time_ns <= TRACE_MAX_TIME_NS);
}

/* Where a launch goes on the timeline. One that was not timed goes right behind the one before it
 * on its stream; with no times at all, launches go end to end. */
static int64_t place_in_time(const struct gather *gather, const struct stream_state *stream,
                             const struct trace_launch *launch)
{
    int64_t known_ns = launch->start_ns != TRACE_UNKNOWN ? launch->start_ns : launch->call_ns;
    if (known_ns == TRACE_UNKNOWN)
        return gather->run->has_starts ? gather->run->until_ns : gather->total_ns;
    return launch->duration_ns == TRACE_UNKNOWN ? MAX_OF(known_ns, stream->last_start_ns)
                                                : known_ns;
}

static uint16_t context_of(const struct stream_state *stream, struct slot *slot, int64_t replay_ns)
{
    uint16_t hash = (stream->history * 0x9E3779B97F4A7C15U) >> 48;

    if (replay_ns == TRACE_UNKNOWN)
        return hash;
    slot->in_replay = slot->replay_ns == replay_ns ? slot->in_replay + 1 : 0;
    slot->replay_ns = replay_ns;
    return slot->in_replay << NODE_HASH_BITS | hash >> (16 - NODE_HASH_BITS);
}

static void tally_launch(struct gather *gather, const struct trace_launch *launch,
                         const struct slot *slot, enum trace_timer timer, int64_t end_ns)
{
    struct run *run = gather->run;
    run->launches[slot->kind][timer]++;
    run->devices.items[slot->device].launches++;
    run->tallies.items[launch->shape].launches++;
    run->until_ns = MAX_OF(run->until_ns, end_ns);
    run->has_starts |= launch->start_ns != TRACE_UNKNOWN;
    run->has_calls |= launch->call_ns != TRACE_UNKNOWN;
    if (timer == TRACE_UNTIMED_BUDGET)
        run->tallies.items[launch->shape].left_out++;
    if (timer == TRACE_UNTIMED_UNFINISHED && run->unfinished.count < MOST_UNFINISHED)
        *LIST_ADD(&run->unfinished) = *launch;
}

static void take_launch(struct gather *gather, const struct trace_launch *launch,
                        const struct trace_lane *lane, int64_t bias_ns)
{
    uint32_t stream_id = gather->lane_streams.items[launch->lane];
    struct stream_state *stream = &gather->streams.items[stream_id];
    struct slot *slot = find_slot(gather, launch->shape, lane->device);
    bool timed = lane->timer < TRACE_UNTIMED_BUDGET;
    int64_t start_ns = place_in_time(gather, stream, launch);
    bool estimated = lane->timer == TRACE_UNTIMED_BUDGET && launch->duration_ns != TRACE_UNKNOWN;
    int64_t end_ns = start_ns + (timed || estimated ? launch->duration_ns : 0);
    int64_t *first_ns = &gather->first_ns[slot->kind >= TRACE_COPY];
    *first_ns = MIN_OF(*first_ns, launch->call_ns != TRACE_UNKNOWN ? launch->call_ns : start_ns);

    enum interest interest = interest_in(gather, launch->shape, start_ns);
    if (interest != IGNORED)
        tally_launch(gather, launch, slot, lane->timer, end_ns);
    if (interest != IGNORED && lane->timer != TRACE_UNTIMED_IN_GRAPH) {
        struct timeline_launch *placed = timeline_add(gather->timeline, stream_id, start_ns);

        placed->point.start_ns = start_ns;
        placed->point.lead_ns =
            launch->call_ns != TRACE_UNKNOWN ? (float)(start_ns - launch->call_ns) : 0;
        placed->point.launch = gather->name_launches.items[slot->name];
        placed->point.ordinal = slot->ordinal;
        placed->point.lane = launch->lane;
        placed->point.sizes = stream->sizes.hash;
        placed->point.queued = launch->call_ns != TRACE_UNKNOWN &&
                               launch->call_ns + QUEUED_LEAD_NS < stream->last_end_ns;
        placed->call_ns = launch->start_ns != TRACE_UNKNOWN ? launch->call_ns : TRACE_UNKNOWN;
        placed->replay_ns = lane->flags & TRACE_LANE_IN_GRAPH ? launch->call_ns : TRACE_UNKNOWN;
        placed->point.context = context_of(stream, slot, placed->replay_ns);
        placed->follows_hole = stream->losses != gather->losses;
        placed->is_transfer = slot->kind >= TRACE_COPY;
        placed->name = slot->name;
        placed->range = lane->range;
        /* Until a transfer starts, the host is staging it: that is a gap, not a wait. */
        if (slot->kind >= TRACE_COPY && placed->call_ns != TRACE_UNKNOWN)
            placed->call_ns = start_ns;
        placed->duration_ns = timed || estimated ? launch->duration_ns : TRACE_UNKNOWN;
        placed->is_estimated = estimated;
        placed->bias_ns = (uint16_t)bias_ns;
        placed->shape = launch->shape;
        placed->series = timed && interest == WANTED
                             ? find_series(gather->run, slot, launch->shape, lane)
                             : TRACE_NO_ID;
    }
    gather->name_shapes.items[slot->name] += slot->ordinal++ == 0;
    if (gather->name_shapes.items[slot->name] > 1)
        sizes_note(&stream->sizes, slot->name, launch->shape);
    gather->name_launches.items[slot->name]++;
    gather->total_ns += timed ? launch->duration_ns : 0;
    stream->history = (stream->history << 21 | ((slot->name + 1) & 0x1FFFFF)) & INT64_MAX;
    stream->last_start_ns = start_ns;
    stream->last_end_ns = MAX_OF(stream->last_end_ns, end_ns);
    /* What follows a hole, or a part that is left out, has no known idle time before it. */
    stream->losses = interest == IGNORED ? SIZE_MAX : gather->losses;
}

static void take_estimated(void *context, const struct trace_launch *launch, int64_t bias_ns)
{
    struct gather *gather = context;

    take_launch(gather, launch, run_lane(gather->run, launch->lane), bias_ns);
}

bool gather_batch(struct gather *gather, const struct trace_batch *batch, struct error *error)
{
    if (!follow_catalog(gather, error))
        return false;
    for (size_t i = 0; i < batch->losses.count; i++)
        gather->losses += batch->losses.rows[i].reason == TRACE_LOSS_DAMAGE;

    timeline_note(gather->timeline, batch);
    if (gather->estimator)
        estimator_begin_batch(gather->estimator, batch);

    const struct trace_lane *lanes = trace_catalog_lanes(gather->run->catalog);
    for (size_t i = 0; i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        const struct trace_lane *lane = &lanes[launch->lane];
        if (!in_limits(launch->call_ns) || !in_limits(launch->start_ns) ||
            (lane->timer < TRACE_UNTIMED_BUDGET &&
             (uint64_t)launch->duration_ns > (uint64_t)(LONGEST_TOTAL_NS - gather->total_ns)))
            return error_set(error, "a launch has an impossible time: negative, or many years");
        if (gather->estimator)
            estimator_add(gather->estimator, gather->lane_streams.items[launch->lane], launch);
        else
            take_launch(gather, launch, lane, 0);
        if (i % LAUNCHES_PER_ADVANCE == 0)
            timeline_advance(gather->timeline);
    }
    return true;
}

static void set_extent(const struct gather *gather)
{
    struct run *run = gather->run;
    int64_t first_ns = gather->first_ns[gather->first_ns[0] == INT64_MAX];
    if (first_ns == INT64_MAX)
        first_ns = run->options.origin_ns;
    run->origin_ns = run->options.resumed ? run->options.origin_ns : first_ns;
    run->from_ns =
        MAX_OF(first_ns, run->origin_ns + MIN_OF(run->options.from_ns, TRACE_MAX_TIME_NS));
    run->until_ns = MAX_OF(run->until_ns, run->from_ns);
}

void gather_end(struct gather *gather)
{
    if (gather->estimator)
        estimator_end(gather->estimator);
    timeline_finish(gather->timeline);
    for (size_t i = 0; i < gather->cutters.count; i++)
        cutter_end(gather->cutters.items[i]);
    free(gather->cutters.items);
    set_extent(gather);
    timeline_free(gather->timeline);
    trace_catalog_free(gather->stream_ids);
    free(gather->lane_streams.items);
    free(gather->streams.items);
    free(gather->slots.items);
    free(gather->more_slots.items);
    free(gather->name_launches.items);
    free(gather->name_shapes.items);
    free(gather);
}
