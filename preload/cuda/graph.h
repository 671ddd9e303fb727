/* The kernels in each graph that the app has instantiated. */
#ifndef KWATCH_CUDA_GRAPH_H
#define KWATCH_CUDA_GRAPH_H

#include "preload/cuda/function.h"

struct graph_node {
    struct geometry geometry;
    struct kernel *kernel;
    CUgraphNode handle; /* in the graph that was instantiated */
    uint32_t place;     /* in that graph, and in any that it is updated from */
    bool is_disabled;
};

/* Unchanging while a replay refers to it: an update of the graph makes a new one. */
struct graph {
    _Atomic uint32_t references;
    struct kernel *whole; /* stands for a replay; named after the kernels, so alike in every run */
    bool has_only_kernels;
    uint32_t enabled_count;
    uint32_t node_count;
    struct graph_node nodes[]; /* sorted for graph_find() */
};

/* The app has instantiated or updated a graph. Keeps errno. */
void graph_note(CUgraphExec handle, CUgraph source, bool is_update);
void graph_set_enabled(CUgraphExec handle, CUgraphNode node_handle, bool enabled);
void graph_forget(CUgraphExec handle);

/* NULL for a graph that we did not see being instantiated. */
struct graph *graph_acquire(CUgraphExec handle);
void graph_release(struct graph *graph);

/* A node with this name, grid and block, or NULL. */
const struct graph_node *graph_find(const struct graph *graph, const char *name,
                                    const struct trace_shape *shape);

#endif
