/* The kernels in each graph that the app has instantiated. */
#ifndef KWATCH_CUDA_GRAPH_H
#define KWATCH_CUDA_GRAPH_H

#include "preload/cuda/function.h"
#include "preload/cuda/node_timer.h"

struct graph_node {
    struct geometry geometry;
    struct kernel *kernel;
    CUgraphNode handle; /* in the graph that was instantiated */
    uint32_t sorted;    /* the place of the node that comes here in the order of graph_find() */
    bool is_disabled;
};

/* Unchanging while a replay refers to it: an update of the graph makes a new one. */
struct graph {
    _Atomic uint32_t references;
    struct kernel *whole;      /* stands for a replay; its name is alike in every run */
    uintptr_t identity;        /* which no other graph has while the app keeps this one */
    uint64_t names_hash, hash; /* of its kernels in order, without their sizes and with them */
    struct node_timer *node_timer;
    bool has_only_kernels;
    bool is_plain; /* it has nothing but kernels, copies and fills, which only the host changes */
    uint32_t enabled_count;
    uint32_t node_count;
    struct graph_node nodes[]; /* by their place, which is the same in a graph that updates it */
};

/* The app has instantiated a graph, or changed its instance. These keep errno. */
void graph_note_instance(CUgraphExec handle, CUgraph source, uint64_t flags);
void graph_note_update(CUgraphExec handle, CUgraph source);
void graph_note_changed_node(CUgraphExec handle);
void graph_set_enabled(CUgraphExec handle, CUgraphNode node_handle, bool enabled);
void graph_forget(CUgraphExec handle);

/* NULL for a graph that we did not see being instantiated. */
struct graph *graph_acquire(CUgraphExec handle);
void graph_release(struct graph *graph);

/* NULL for a node that is no kernel. */
const struct kernel *graph_kernel_of(const struct context *context, CUgraphNode handle);

/* A node with this name, grid and block, or NULL. */
const struct graph_node *graph_find(const struct graph *graph, const char *name,
                                    const struct trace_shape *shape);

#endif
