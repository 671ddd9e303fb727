/* Puts the launches of all streams in order of start, and works out what each waited for and what
 * ran beside it. */
#ifndef KWATCH_MODEL_TIMELINE_H
#define KWATCH_MODEL_TIMELINE_H

#include "analyzer/model/series.h"
#include "analyzer/model/turn.h"
#include "preload/trace/batch.h"

struct timeline_launch {
    /* Whoever adds it sets start_ns, launch, ordinal, lane, sizes, context and queued. */
    struct point point;
    int64_t call_ns;     /* TRACE_UNKNOWN makes its wait and gap unknown */
    int64_t duration_ns; /* TRACE_UNKNOWN makes those of the next launch unknown */
    int64_t replay_ns;   /* the call of the graph of which it is a node, or TRACE_UNKNOWN */
    uint32_t shape, series;
    uint32_t name, range; /* as in a turn */
    uint16_t bias_ns;     /* of its duration, which the account gives to the recorder */
    bool is_transfer, follows_hole;
    bool is_estimated; /* its times serve for its turn, and it gives no point */
};

struct timeline_sink {
    /* Takes each timed launch once its point is complete. */
    void (*take)(void *context, struct timeline_launch *launch);
    /* Takes the turn of each launch, timed or not, in order. It begins at `from_ns`. */
    void (*take_turn)(void *context, uint32_t device, const struct turn *turn, int64_t from_ns);
    void *context;
};

struct timeline;

struct timeline *timeline_new(struct timeline_sink sink);
void timeline_free(struct timeline *timeline);

/* Streams get ids from 0 in the order in which they are added. */
void timeline_add_stream(struct timeline *timeline, uint32_t device);

/* Notes the batch's holes, and the times at which the recorder held the program up. */
void timeline_note(struct timeline *timeline, const struct trace_batch *batch);

/* Makes room for the stream's next launch, which the caller fills in. */
struct timeline_launch *timeline_add(struct timeline *timeline, uint32_t stream, int64_t start_ns);

/* Passes on all but the latest launches, among which a slower stream's may still have to go. */
void timeline_advance(struct timeline *timeline);
void timeline_finish(struct timeline *timeline);

#endif
