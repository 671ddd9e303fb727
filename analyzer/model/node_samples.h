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

void node_samples_add_row(struct node_samples *samples, const struct trace_node_sample *row);
void node_samples_add(struct node_samples *samples, const struct trace_batch *batch);

/* The usual replays or the slow ones. Both must number their strings alike. */
struct sampled_replays {
    const struct node_samples *samples;
    struct time_interval interval;
};

/* The kernel whose nodes grew most. Each pair is of the usual replays and then of the slow ones. */
struct node_growth {
    uint32_t kernel;        /* string; 0 if too few replays were sampled */
    uint32_t nodes;         /* that run it */
    uint32_t place;         /* of the one that grew most */
    uint32_t graph, graphs; /* the first in which that one was sampled (a string), and how many */
    double node_ns[2];      /* of that one; like the next two, a mean over those graphs */
    double kernel_ns[2];    /* of all that run the kernel */
    double all_ns[2];
    size_t replays[2];
};

/* The first graph (a string) decides if it has samples enough. Otherwise the others help, as the
 * graphs for other sizes of the same work can. */
struct node_growth node_growth_of(const struct sampled_replays sides[2], const uint32_t *graphs,
                                  size_t graph_count);

static inline double growth_ns(const double ns[2])
{
    return ns[1] - ns[0];
}

#endif
