/* The driver's calls that make, change and destroy executable graphs. */
#include "preload/cuda/aside.h"
#include "preload/cuda/graph.h"
#include "preload/recorder/recorder.h"

static CUresult note_graph(CUresult result, const CUgraphExec *handle, CUgraph source,
                           bool is_update)
{
    if (result == CUDA_SUCCESS && recorder_is_enabled(&cuda_source))
        graph_note(*handle, source, is_update);
    return result;
}

/* The arguments of any of the driver's ways to instantiate. */
struct instantiation {
    void *real;
    CUgraphExec *handle;
    CUgraph source;
    CUgraphNode *culprit;
    char *log;
    size_t log_size;
    unsigned long long flags;
    CUDA_GRAPH_INSTANTIATE_PARAMS *options;
};

static CUresult with_log(const void *argument)
{
    const struct instantiation *it = argument;
    __typeof__(&cuGraphInstantiate_v2) real = it->real;
    return real(it->handle, it->source, it->culprit, it->log, it->log_size);
}

static CUresult with_flags(const void *argument)
{
    const struct instantiation *it = argument;
    __typeof__(&cuGraphInstantiateWithFlags) real = it->real;
    return real(it->handle, it->source, it->flags);
}

static CUresult with_options(const void *argument)
{
    const struct instantiation *it = argument;
    __typeof__(&cuGraphInstantiateWithParams) real = it->real;
    return real(it->handle, it->source, it->options);
}

static CUresult instantiate(CUresult (*call)(const void *), struct instantiation it)
{
    /* An upload may go to the calling thread's own stream. */
    bool uploads = it.options && it.options->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    return note_graph(uploads ? call(&it) : call_aside(call, &it), it.handle, it.source, false);
}

#define INSTANTIATE_WITH_LOG(symbol)                                                             \
    EXPORT CUresult symbol(CUgraphExec *handle, CUgraph source, CUgraphNode *culprit, char *log, \
                           size_t size)                                                          \
    {                                                                                            \
        return instantiate(with_log, (struct instantiation){CU(symbol), handle, source, culprit, \
                                                            log, .log_size = size});             \
    }

#define INSTANTIATE_WITH_OPTIONS(symbol)                                                          \
    EXPORT CUresult symbol(CUgraphExec *handle, CUgraph source,                                   \
                           CUDA_GRAPH_INSTANTIATE_PARAMS *given)                                  \
    {                                                                                             \
        return instantiate(with_options,                                                          \
                           (struct instantiation){CU(symbol), handle, source, .options = given}); \
    }

INSTANTIATE_WITH_LOG(cuGraphInstantiate)
INSTANTIATE_WITH_LOG(cuGraphInstantiate_v2)
INSTANTIATE_WITH_OPTIONS(cuGraphInstantiateWithParams)
INSTANTIATE_WITH_OPTIONS(cuGraphInstantiateWithParams_ptsz)

EXPORT CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph source,
                                            unsigned long long flags)
{
    return instantiate(with_flags, (struct instantiation){CU(cuGraphInstantiateWithFlags), handle,
                                                          source, .flags = flags});
}

EXPORT CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph source, CUgraphNode *culprit,
                                  CUgraphExecUpdateResult *outcome)
{
    return note_graph(CU(cuGraphExecUpdate)(handle, source, culprit, outcome), &handle, source,
                      true);
}

EXPORT CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph source,
                                     CUgraphExecUpdateResultInfo *outcome)
{
    return note_graph(CU(cuGraphExecUpdate_v2)(handle, source, outcome), &handle, source, true);
}

EXPORT CUresult cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode node, unsigned enabled)
{
    CUresult result = CU(cuGraphNodeSetEnabled)(handle, node, enabled);
    if (result == CUDA_SUCCESS && recorder_is_enabled(&cuda_source))
        graph_set_enabled(handle, node, enabled);
    return result;
}

EXPORT CUresult cuGraphExecDestroy(CUgraphExec handle)
{
    if (handle && recorder_is_enabled(&cuda_source))
        graph_forget(handle);
    return CU(cuGraphExecDestroy)(handle);
}
