/* Estimates when the launches that a budget left out ran, so that every iteration has its account.
 *
 * A stream is a queue: each launch starts once it has been called and the one before has ended, and
 * takes what its shape has lately taken. The next timed launch, or the end of a wait for the
 * device, then shows how far off that was, and the launches that were queued are fitted to it. */
#ifndef KWATCH_MODEL_ESTIMATOR_H
#define KWATCH_MODEL_ESTIMATOR_H

#include "preload/trace/batch.h"
#include "preload/trace/catalog.h"

/* Takes the launches of each stream in order. Those that were left out come with a start and a
 * duration, unless they have no call time. `bias_ns` is the part of a timed one's duration that its
 * timer added. */
struct estimator_sink {
    void (*take)(void *context, const struct trace_launch *launch, int64_t bias_ns);
    void *context;
};

struct estimator;

struct estimator *estimator_new(const struct trace_catalog *catalog, struct estimator_sink sink);

/* Before the batch's launches are added. */
void estimator_begin_batch(struct estimator *estimator, const struct trace_batch *batch);

/* Streams have ids from 0. */
void estimator_add(struct estimator *estimator, uint32_t stream, const struct trace_launch *launch);

/* Passes on what it still holds, and frees the estimator. */
void estimator_end(struct estimator *estimator);

#endif
