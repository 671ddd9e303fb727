#include "preload/recorder/frame.h"

#include <stdlib.h>

/* Where a launch comes from, and what it is sorted by. */
struct place {
    int64_t time_ns;
    uint32_t stream;
    uint32_t index;
};

struct sorting {
    struct trace_launch *launches;
    uint32_t count;
    const struct trace_lane *lanes;
    uint32_t lane_count;
    uint16_t stream_of[FRAME_LANES]; /* for each lane, the first lane of the same stream */
    int64_t latest_ns[FRAME_LANES];  /* for each stream */
};

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    if (a->stream != b->stream)
        return a->stream < b->stream ? -1 : 1;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static void number_streams(struct sorting *sorting)
{
    const struct trace_lane *lanes = sorting->lanes;
    for (uint32_t lane = 0; lane < sorting->lane_count; lane++) {
        uint16_t first = 0;
        while (lanes[first].device != lanes[lane].device ||
               lanes[first].stream != lanes[lane].stream)
            first++;
        sorting->stream_of[lane] = first;
    }
}

static void forget_latest(struct sorting *sorting)
{
    for (uint32_t stream = 0; stream < sorting->lane_count; stream++)
        sorting->latest_ns[stream] = INT64_MIN;
}

static bool goes_by_start(const struct trace_lane *lane)
{
    return (lane->timer == TRACE_TIMER_CUPTI || lane->timer == TRACE_TIMER_OPENCL) &&
           !(lane->flags & TRACE_LANE_UNORDERED);
}

/* A launch that must stay in the order of emitting is placed by its stream's latest call so far. */
static void sort_by_call(struct sorting *sorting, struct place *places)
{
    bool is_sorted = true;
    forget_latest(sorting);
    for (uint32_t i = 0; i < sorting->count; i++) {
        const struct trace_launch *launch = &sorting->launches[i];
        const struct trace_lane *lane = &sorting->lanes[launch->lane];
        int64_t time_ns = launch->call_ns != TRACE_UNKNOWN ? launch->call_ns : launch->start_ns;
        if (!goes_by_start(lane) && !(lane->flags & TRACE_LANE_UNORDERED)) {
            int64_t *latest_ns = &sorting->latest_ns[sorting->stream_of[launch->lane]];
            *latest_ns = time_ns = time_ns > *latest_ns ? time_ns : *latest_ns;
        }
        places[i] = (struct place){.time_ns = time_ns, .index = i};
        is_sorted = is_sorted && (!i || places[i - 1].time_ns <= time_ns);
    }
    if (!is_sorted)
        qsort(places, sorting->count, sizeof *places, compare_places);
}

static bool streams_are_in_order(struct sorting *sorting, const struct place *places)
{
    forget_latest(sorting);
    for (uint32_t i = 0; i < sorting->count; i++) {
        const struct trace_launch *launch = &sorting->launches[places[i].index];
        if (!goes_by_start(&sorting->lanes[launch->lane]))
            continue;
        int64_t *latest_ns = &sorting->latest_ns[sorting->stream_of[launch->lane]];
        if (launch->start_ns < *latest_ns)
            return false;
        *latest_ns = launch->start_ns;
    }
    return true;
}

/* Two threads can reach one stream in another order than they called. Its launches then trade the
 * places that they have. */
static void sort_streams_by_start(struct sorting *sorting, struct place *places)
{
    struct place *by_start = malloc(sorting->count * sizeof *by_start);
    if (!by_start)
        return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < sorting->count; i++) {
        const struct trace_launch *launch = &sorting->launches[i];
        if (goes_by_start(&sorting->lanes[launch->lane]))
            by_start[count++] =
                (struct place){launch->start_ns, sorting->stream_of[launch->lane], i};
    }
    qsort(by_start, count, sizeof *by_start, compare_places);

    uint32_t next_of_stream[FRAME_LANES] = {0};
    for (uint32_t i = count; i-- > 0;)
        next_of_stream[by_start[i].stream] = i;
    for (uint32_t i = 0; i < sorting->count; i++) {
        uint32_t lane = sorting->launches[places[i].index].lane;
        if (goes_by_start(&sorting->lanes[lane]))
            places[i].index = by_start[next_of_stream[sorting->stream_of[lane]]++].index;
    }
    free(by_start);
}

/* Moves each launch to its place, a cycle at a time. */
static void rearrange(struct sorting *sorting, struct place *places)
{
    struct trace_launch *launches = sorting->launches;
    for (uint32_t first = 0; first < sorting->count; first++) {
        struct trace_launch displaced = launches[first];
        uint32_t to = first;
        while (places[to].index != first) {
            uint32_t from = places[to].index;
            launches[to] = launches[from];
            places[to].index = to;
            to = from;
        }
        launches[to] = displaced;
        places[to].index = to;
    }
}

void frame_sort(struct frame *frame)
{
    struct sorting sorting = {
        .launches = frame->batch.launches.rows,
        .count = (uint32_t)frame->batch.launches.count,
        .lanes = trace_catalog_lanes(frame->catalog),
        .lane_count = trace_catalog_lane_count(frame->catalog),
    };
    struct place *places = sorting.count > 1 ? calloc(sorting.count, sizeof *places) : NULL;
    if (!places)
        return;
    number_streams(&sorting);
    sort_by_call(&sorting, places);
    if (!streams_are_in_order(&sorting, places))
        sort_streams_by_start(&sorting, places);
    rearrange(&sorting, places);
    free(places);
}
