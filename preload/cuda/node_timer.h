/* Times the kernels of a few of a graph's replays, where the others are timed as a whole.
 *
 * Such a replay runs a second instance of the graph, which has an event after each node. The app's
 * own instance is never changed. Only a chain of kernels, copies and fills gets a second one, and
 * only until the app changes the graph or moves it to another stream. */
#ifndef KWATCH_CUDA_NODE_TIMER_H
#define KWATCH_CUDA_NODE_TIMER_H

#include "preload/cuda/context.h"
#include "preload/recorder/recorder.h"

struct node_timer;

/* Right after the app has instantiated `source` with these flags. NULL if it cannot have one. The
 * other functions accept that. */
struct node_timer *node_timer_new(CUgraph source, uint64_t flags);

/* The app has changed or destroyed its instance. For the app's threads. */
void node_timer_retire(struct node_timer *timer);

/* After that, once no call refers to it. */
void node_timer_free(struct node_timer *timer);

/* Before each replay, whether it is recorded or not. */
void node_timer_note_stream(struct node_timer *timer, CUstream stream);

/* Whether this replay is to be timed by node. `typical_ns` is what one takes, or 0. If so,
 * node_timer_launch() makes it, and node_timer_done() follows when its call is released. */
bool node_timer_claim(struct node_timer *timer, struct context *context, uint32_t typical_ns);
bool node_timer_launch(struct node_timer *timer, CUstream stream);
void node_timer_done(struct node_timer *timer);

/* For the writer, once that replay has ended. */
void node_timer_emit(const struct node_timer *timer, const struct call *call);

#endif
