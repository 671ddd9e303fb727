#include "preload/cuda/graph.h"

#include "preload/cuda/timer.h"
#include "preload/recorder/handle_map.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* CUDA 12.3 and 12.4 added these, and older headers lack them. */
#define NODE_TYPE_CONDITIONAL 13
#define ATTRIBUTE_DEVICE_UPDATABLE 13

/* CUDA forbids using one graph from two threads at once, so a graph needs no lock. */
static struct handle_map graphs = HANDLE_MAP_INIT;

/* Those of the graphs that the app has now. The lock guards additions. */
static struct handle_map identities = HANDLE_MAP_INIT;
static pthread_mutex_t identity_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t graph_bytes(size_t node_count)
{
    return sizeof(struct graph) + node_count * sizeof(struct graph_node);
}

/* With no kernel if it cannot be read. */
static struct graph_node read_kernel(const struct context *context, CUgraphNode handle)
{
    /* The first version is a prefix of the second. */
    CUDA_KERNEL_NODE_PARAMS_v2 sizes = {0};
    if (CU(cuGraphKernelNodeGetParams_v2)(handle, &sizes) &&
        CU(cuGraphKernelNodeGetParams)(handle, (CUDA_KERNEL_NODE_PARAMS_v1 *)&sizes))
        return (struct graph_node){0};

    struct graph_node node = {
        .geometry = {{sizes.gridDimX, sizes.gridDimY, sizes.gridDimZ},
                     {sizes.blockDimX, sizes.blockDimY, sizes.blockDimZ},
                     sizes.sharedMemBytes,
                     0},
        .handle = handle,
    };
    const struct context *own = context_for(sizes.ctx);
    node.kernel = function_identify(
        own ? own : context, sizes.func ? sizes.func : (CUfunction)sizes.kern, &node.geometry);
    return node;
}

static CUgraphNodeType type_of(CUgraphNode handle)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;

    CU(cuGraphNodeGetType)(handle, &type);
    return type;
}

const struct kernel *graph_kernel_of(const struct context *context, CUgraphNode handle)
{
    return type_of(handle) == CU_GRAPH_NODE_TYPE_KERNEL ? read_kernel(context, handle).kernel
                                                        : NULL;
}

/* Whether kernels can change what the node does, which no hook would see. */
static bool is_steered_by_device(CUgraphNode handle, CUgraphNodeType type)
{
    union {
        CUkernelNodeAttrValue value;
        int is_updatable;
    } attribute = {0};

    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
        CU(cuGraphKernelNodeGetAttribute)
        (handle, (CUkernelNodeAttrID)ATTRIBUTE_DEVICE_UPDATABLE, &attribute.value);
    }
    return attribute.is_updatable || (int)type == NODE_TYPE_CONDITIONAL;
}

/* Adds the kernels of a graph and of the graphs inside it. */
static bool add_nodes(struct graph **graph, const struct context *context, CUgraph source)
{
    size_t count = 0;
    if (CU(cuGraphGetNodes)(source, NULL, &count))
        return false;
    CUgraphNode *handles = calloc(count + 1, sizeof(CUgraphNode));
    bool ok = handles && (!count || CU(cuGraphGetNodes)(source, handles, &count) == CUDA_SUCCESS);

    bool has_room = false;
    for (size_t i = 0; ok && i < count; i++) {
        if (!has_room) {
            struct graph *grown = realloc(*graph, graph_bytes((*graph)->node_count + count - i));
            ok = has_room = grown;
            if (!ok)
                break;
            *graph = grown;
        }
        CUgraphNodeType type = type_of(handles[i]);
        CUgraph child;
        (*graph)->is_plain &= type == CU_GRAPH_NODE_TYPE_KERNEL ||
                              type == CU_GRAPH_NODE_TYPE_MEMCPY ||
                              type == CU_GRAPH_NODE_TYPE_MEMSET;
        if (is_steered_by_device(handles[i], type)) {
            (*graph)->is_plain = false;
            timer_stay_attached();
        }
        if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
            struct graph_node node = read_kernel(context, handles[i]);
            if (node.kernel)
                (*graph)->nodes[(*graph)->node_count++] = node;
        } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
            ok = CU(cuGraphChildGraphNodeGetGraph)(handles[i], &child) == CUDA_SUCCESS &&
                 add_nodes(graph, context, child);
            has_room = false;
        } else {
            (*graph)->has_only_kernels = false;
        }
    }
    free(handles);
    return ok;
}

static int compare_to_node(const uint32_t *grid, const uint32_t *block, const char *name,
                           const struct graph_node *node)
{
    int order = memcmp(grid, node->geometry.grid, sizeof node->geometry.grid);
    if (!order)
        order = memcmp(block, node->geometry.block, sizeof node->geometry.block);
    return order || name == node->kernel->name ? order : strcmp(name, node->kernel->name);
}

static int compare_places(const void *left, const void *right, void *nodes)
{
    const struct graph_node *node = (struct graph_node *)nodes + *(const uint32_t *)left;

    return compare_to_node(node->geometry.grid, node->geometry.block, node->kernel->name,
                           (struct graph_node *)nodes + *(const uint32_t *)right);
}

static bool sort_nodes(struct graph *graph)
{
    uint32_t *places = calloc(graph->node_count + 1, sizeof *places);
    if (!places)
        return false;

    for (uint32_t i = 0; i < graph->node_count; i++)
        places[i] = i;
    qsort_r(places, graph->node_count, sizeof *places, compare_places, graph->nodes);
    for (uint32_t i = 0; i < graph->node_count; i++)
        graph->nodes[i].sorted = places[i];
    free(places);
    return true;
}

static void hash_nodes(struct graph *graph)
{
    for (const struct graph_node *node = graph->nodes; node < graph->nodes + graph->node_count;
         node++) {
        const char *name = node->kernel->name;

        graph->names_hash = XXH3_64bits_withSeed(name, strlen(name), graph->names_hash);
        graph->hash = XXH3_64bits_withSeed(node->geometry.grid, sizeof node->geometry.grid,
                                           graph->hash + graph->names_hash);
    }
}

/* Graphs that look alike may differ in their arguments, as those of a model's layers do. Each
 * takes the first of their identities that is free, so one that is captured anew keeps its own. */
static uintptr_t take_identity(uint64_t hash)
{
    uintptr_t identity = hash | 1;

    pthread_mutex_lock(&identity_lock);
    while (handle_map_find(&identities, (void *)identity))
        identity = XXH3_64bits(&identity, sizeof identity) | 1;
    handle_map_put(&identities, (void *)identity, &identities);
    pthread_mutex_unlock(&identity_lock);
    return identity;
}

static struct kernel *kernel_for_whole(const struct graph *graph)
{
    uint32_t count = graph->node_count;
    struct trace_code code = {0};
    char *name;

    for (uint32_t i = 0; i < count; i++)
        code.hash += graph->nodes[i].kernel->code.hash;

    unsigned id = graph->identity >> 1 & 0xffffff;
    if ((count ? asprintf(&name, "graph %06x (%u kernel%s): %s to %s", id, count,
                          count == 1 ? "" : "s", graph->nodes[0].kernel->name,
                          graph->nodes[count - 1].kernel->name)
               : asprintf(&name, "graph %06x (no kernels)", id)) < 0)
        return NULL;

    struct kernel *whole = kernel_intern(name, &code, 0);
    free(name);
    return whole;
}

/* An update changes neither which nodes are disabled nor the handles that name them. */
static void inherit(struct graph *graph, const struct graph *old)
{
    for (uint32_t i = 0; i < old->node_count; i++) {
        graph->nodes[i].handle = old->nodes[i].handle;
        graph->nodes[i].is_disabled = old->nodes[i].is_disabled;
    }
    graph->enabled_count = old->enabled_count;
}

/* `old` is what it updates, or NULL. */
static struct graph *graph_new(CUgraph source, const struct graph *old)
{
    const struct context *context = context_current();
    struct graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return NULL;

    graph->references = 1;
    graph->has_only_kernels = graph->is_plain = true;
    if (!add_nodes(&graph, context ? context : &unknown_context, source) || !sort_nodes(graph)) {
        free(graph);
        return NULL;
    }
    graph->enabled_count = graph->node_count;
    if (old && old->node_count == graph->node_count)
        inherit(graph, old);
    hash_nodes(graph);

    /* An update to other sizes, as for a longer context, leaves it the same graph. */
    bool is_same = old && old->names_hash == graph->names_hash;
    graph->identity = is_same ? old->identity : take_identity(graph->hash);
    if (!(graph->whole = kernel_for_whole(graph))) {
        if (!is_same)
            handle_map_remove(&identities, (void *)graph->identity);
        free(graph);
        return NULL;
    }
    return graph;
}

struct graph *graph_acquire(CUgraphExec handle)
{
    struct graph *graph = handle_map_find(&graphs, handle);
    if (graph)
        graph->references++;
    return graph;
}

void graph_release(struct graph *graph)
{
    if (graph && --graph->references == 0) {
        node_timer_free(graph->node_timer);
        free(graph);
    }
}

const struct graph_node *graph_find(const struct graph *graph, const char *name,
                                    const struct trace_shape *shape)
{
    for (size_t low = 0, high = graph->node_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct graph_node *node = &graph->nodes[graph->nodes[middle].sorted];
        int order = compare_to_node(shape->grid, shape->block, name, node);
        if (!order)
            return node;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

/* Takes over the caller's reference. With NULL the handle is forgotten. */
static void replace(CUgraphExec handle, struct graph *graph)
{
    struct graph *old = handle_map_remove(&graphs, handle);

    if (old) {
        if (!graph || graph->identity != old->identity)
            handle_map_remove(&identities, (void *)old->identity);
        node_timer_retire(old->node_timer);
        graph_release(old);
    }
    if (graph && !handle_map_put(&graphs, handle, graph)) {
        node_timer_retire(graph->node_timer);
        graph_release(graph);
    }
}

void graph_note_instance(CUgraphExec handle, CUgraph source, uint64_t flags)
{
    int saved_errno = errno;

    graph_forget(handle); /* one that ended with its context */
    struct graph *graph = graph_new(source, NULL);
    if (graph && graph->is_plain && graph->node_count > 1)
        graph->node_timer = node_timer_new(source, flags);
    replace(handle, graph);
    errno = saved_errno;
}

void graph_note_update(CUgraphExec handle, CUgraph source)
{
    int saved_errno = errno;
    replace(handle, graph_new(source, handle_map_find(&graphs, handle)));
    errno = saved_errno;
}

void graph_note_changed_node(CUgraphExec handle)
{
    struct graph *graph = handle_map_find(&graphs, handle);
    int saved_errno = errno;

    if (graph)
        node_timer_retire(graph->node_timer);
    errno = saved_errno;
}

void graph_forget(CUgraphExec handle)
{
    replace(handle, NULL);
}

void graph_set_enabled(CUgraphExec handle, CUgraphNode node_handle, bool enabled)
{
    struct graph *graph = handle_map_find(&graphs, handle);
    if (graph && graph->references > 1) {
        struct graph *copy = malloc(graph_bytes(graph->node_count));
        if (copy) {
            memcpy(copy, graph, graph_bytes(graph->node_count));
            copy->references = 1;
            copy->node_timer = NULL;
        }
        replace(handle, copy);
        graph = handle_map_find(&graphs, handle);
    }
    for (uint32_t i = 0; graph && i < graph->node_count; i++) {
        struct graph_node *node = &graph->nodes[i];
        if (node->handle == node_handle && node->is_disabled == enabled) {
            node->is_disabled = !enabled;
            graph->enabled_count += enabled ? 1 : -1;
        }
    }
}
