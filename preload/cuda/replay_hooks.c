/* The driver's calls that replay a graph. */
#include "preload/cuda/launch.h"
#include "preload/cuda/timer.h"

static struct call *begin_replay(CUgraphExec handle, CUstream stream, bool per_thread)
{
    if (!handle || !recorder_is_enabled(&cuda_source))
        return NULL;

    timer_before_replay();
    struct graph *graph = graph_acquire(handle);
    if (graph)
        node_timer_note_stream(graph->node_timer, stream_explicit_handle(stream, per_thread));
    struct call *call =
        launch_begin(TRACE_GRAPH, graph ? graph->enabled_count : 1, stream, per_thread);
    if (!call) {
        graph_release(graph);
        return NULL;
    }

    struct launch *launch = launch_of(call);
    launch->graph = graph;
    launch->is_by_node =
        graph && launch->timer == TRACE_TIMER_EVENTS &&
        node_timer_claim(graph->node_timer, launch->context, graph->whole->typical_ns);
    call->kernel = graph ? graph->whole : NULL;
    launch_start(call);
    return call;
}

static bool replay_by_node(struct call *call)
{
    struct launch *launch = call ? launch_of(call) : NULL;

    if (!launch || !launch->is_by_node)
        return false;
    if (launch->timer == TRACE_TIMER_EVENTS &&
        node_timer_launch(launch->graph->node_timer, launch->stream))
        return true;
    node_timer_done(launch->graph->node_timer);
    launch->is_by_node = false;
    return false;
}

#define REPLAY_HOOK(symbol, per_thread)                                                            \
    EXPORT CUresult symbol(CUgraphExec handle, CUstream stream)                                    \
    {                                                                                              \
        struct call *call = begin_replay(handle, stream, per_thread);                              \
        return launch_end(call, replay_by_node(call) ? CUDA_SUCCESS : CU(symbol)(handle, stream)); \
    }

REPLAY_HOOK(cuGraphLaunch, false)
REPLAY_HOOK(cuGraphLaunch_ptsz, true)
