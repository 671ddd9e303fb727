/* The driver's calls that make, change and destroy executable graphs. */
#include "preload/cuda/aside.h"
#include "preload/cuda/graph.h"
#include "preload/cuda/timer.h"
#include "preload/recorder/activity.h"
#include "preload/recorder/recorder.h"

static bool is_news(CUresult result)
{
    return result == CUDA_SUCCESS && recorder_is_enabled(&cuda_source);
}

/* One that fails may still have changed some nodes. */
static CUresult note_change(CUresult result, CUgraphExec handle)
{
    if (handle && recorder_is_enabled(&cuda_source))
        graph_note_changed_node(handle);
    return result;
}

static CUresult note_update(CUresult result, CUgraphExec handle, CUgraph source)
{
    if (is_news(result))
        graph_note_update(handle, source);
    return note_change(result, handle);
}

#define CU_ASIDE(symbol, ...) \
    TIMED(COMPILE, symbol, call_aside((struct graph_call){GRAPH_CALL(symbol, __VA_ARGS__)}))

static CUresult instantiate(CUgraphExec *handle, CUgraph source, uint64_t flags,
                            struct graph_call call)
{
    timer_begin_instantiation();

    /* CUPTI must not start later. Under release 13, a graph that was instantiated before it started
     * fails with CUDA_ERROR_LAUNCH_FAILED if one of its kernels launches a graph. */
    if (recorder_is_enabled(&cuda_source) && CU(cuCtxGetCurrent)(&(CUcontext){0}) == CUDA_SUCCESS)
        timer_current();

    call.may_load = true;
    CUresult result = TIMED(COMPILE, cuGraphInstantiate, call_aside(call));
    if (is_news(result))
        graph_note_instance(*handle, source, flags);
    if (result == CUDA_SUCCESS && flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
        timer_stay_attached();
        recorder_warn("graphs that the device launches are neither counted nor timed");
    }
    timer_end_instantiation();
    return result;
}

#define INSTANTIATE_WITH_LOG(symbol)                                                               \
    EXPORT CUresult symbol(CUgraphExec *handle, CUgraph source, CUgraphNode *culprit, char *log,   \
                           size_t size)                                                            \
    {                                                                                              \
        struct graph_call call = {GRAPH_CALL(symbol, handle, source, culprit, log, (void *)size)}; \
        return instantiate(handle, source, 0, call);                                               \
    }

static bool uploads_to_own_stream(const CUDA_GRAPH_INSTANTIATE_PARAMS *options, bool per_thread)
{
    return options && options->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD &&
           stream_explicit_handle(options->hUploadStream, per_thread) == CU_STREAM_PER_THREAD;
}

#define INSTANTIATE_WITH_OPTIONS(symbol, per_thread)                            \
    EXPORT CUresult symbol(CUgraphExec *handle, CUgraph source,                 \
                           CUDA_GRAPH_INSTANTIATE_PARAMS *options)              \
    {                                                                           \
        struct graph_call call = {GRAPH_CALL(symbol, handle, source, options)}; \
        call.needs_this_thread = uploads_to_own_stream(options, per_thread);    \
        return instantiate(handle, source, options ? options->flags : 0, call); \
    }

INSTANTIATE_WITH_LOG(cuGraphInstantiate)
INSTANTIATE_WITH_LOG(cuGraphInstantiate_v2)
INSTANTIATE_WITH_OPTIONS(cuGraphInstantiateWithParams, false)
INSTANTIATE_WITH_OPTIONS(cuGraphInstantiateWithParams_ptsz, true)

EXPORT CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph source,
                                            unsigned long long flags)
{
    struct graph_call call = {
        GRAPH_CALL(cuGraphInstantiateWithFlags, handle, source, (void *)flags)};
    return instantiate(handle, source, flags, call);
}

EXPORT CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph source, CUgraphNode *culprit,
                                  CUgraphExecUpdateResult *outcome)
{
    CUresult result = CU_ASIDE(cuGraphExecUpdate, handle, source, culprit, outcome);
    return note_update(result, handle, source);
}

EXPORT CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph source,
                                     CUgraphExecUpdateResultInfo *outcome)
{
    CUresult result = CU_ASIDE(cuGraphExecUpdate_v2, handle, source, outcome);
    return note_update(result, handle, source);
}

#define SET_NODE(symbol, type)                                                  \
    EXPORT CUresult symbol(CUgraphExec handle, CUgraphNode node, type contents) \
    {                                                                           \
        return note_change(CU_ASIDE(symbol, handle, node, contents), handle);   \
    }

SET_NODE(cuGraphExecKernelNodeSetParams, const CUDA_KERNEL_NODE_PARAMS_v1 *)
SET_NODE(cuGraphExecKernelNodeSetParams_v2, const CUDA_KERNEL_NODE_PARAMS_v2 *)
SET_NODE(cuGraphExecChildGraphNodeSetParams, CUgraph)
SET_NODE(cuGraphExecNodeSetParams, struct CUgraphNodeParams_st *)

/* The driver runs some copies and fills as kernels. */
#define SET_TRANSFER_NODE(symbol, type)                                                            \
    EXPORT CUresult symbol(CUgraphExec handle, CUgraphNode node, type contents, CUcontext context) \
    {                                                                                              \
        return note_change(CU_ASIDE(symbol, handle, node, contents, context), handle);             \
    }

SET_TRANSFER_NODE(cuGraphExecMemcpyNodeSetParams, const CUDA_MEMCPY3D *)
SET_TRANSFER_NODE(cuGraphExecMemsetNodeSetParams, const CUDA_MEMSET_NODE_PARAMS *)

EXPORT CUresult cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode node, unsigned enabled)
{
    CUresult result = CU_ASIDE(cuGraphNodeSetEnabled, handle, node, (void *)(uintptr_t)enabled);
    if (is_news(result))
        graph_set_enabled(handle, node, enabled);
    return note_change(result, handle);
}

EXPORT CUresult cuGraphExecDestroy(CUgraphExec handle)
{
    if (handle && recorder_is_enabled(&cuda_source))
        graph_forget(handle);
    return TIMED(COMPILE, cuGraphExecDestroy, CU(cuGraphExecDestroy)(handle));
}
