/* The times of a graph's kernels in the few replays that were timed by node. */
#ifndef KWATCH_MODEL_NODE_SAMPLES_H
#define KWATCH_MODEL_NODE_SAMPLES_H

#include "analyzer/base/memory.h"
#include "analyzer/model/intervals.h"
#include "preload/trace/batch.h"

/* All zeros is none. A long run keeps those of ever fewer replays. */
struct node_samples {
    LIST(struct trace_node_sample) list;
    unsigned halvings;
};

void node_samples_add(struct node_samples *samples, const struct trace_batch *batch);

/* The kernel whose nodes grew most from the usual replays to the slow ones. */
struct node_growth {
    uint32_t kernel;                /* string; 0 if too few replays were sampled */
    uint32_t nodes;                 /* that run it */
    uint32_t place;                 /* of the one that grew most */
    double usual_ns, slow_ns;       /* of that one */
    double kernel_ns, all_ns;       /* the growth of those nodes, and of all */
    size_t usual_count, slow_count; /* replays */
};

/* The first graph (a string) decides if it has samples enough. Otherwise the others help, as the
 * graphs for other sizes of the same work can. */
struct node_growth node_growth_of(const struct node_samples *samples, const uint32_t *graphs,
                                  size_t graph_count, struct time_interval usual,
                                  struct time_interval slow);

#endif
