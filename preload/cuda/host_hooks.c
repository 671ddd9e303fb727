/* The driver's calls that launch nothing, and are hooked for the time that they take. */
#include "preload/cuda/host_hooks.h"

#include "preload/cuda/launch.h"
#include "preload/cuda/timer.h"
#include "preload/recorder/activity.h"
#include "preload/recorder/threads.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HOOK(kind, symbol, parameters, arguments)         \
    EXPORT CUresult symbol parameters                     \
    {                                                     \
        return TIMED(kind, symbol, CU(symbol) arguments); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define TWIN_HOOKS(kind, symbol, ...) \
    HOOK(kind, symbol, __VA_ARGS__) HOOK(kind, symbol##_ptsz, __VA_ARGS__)

#define STREAM_SYNCHRONIZE(symbol, per_thread)                     \
    EXPORT CUresult symbol(CUstream stream)                        \
    {                                                              \
        CUresult result = TIMED(SYNC, symbol, CU(symbol)(stream)); \
        if (result == CUDA_SUCCESS)                                \
            launch_note_synchronized(stream, per_thread);          \
        return result;                                             \
    }

/* A capture counts as part of the call that ends it, since the launches between do not run. */
static THREAD_LOCAL int64_t capturing_since_ns;

static atomic_int open_captures;

bool captures_are_open(void)
{
    return open_captures > 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BEGIN_CAPTURE(symbol, parameters, arguments) \
    EXPORT CUresult symbol parameters                \
    {                                                \
        capturing_since_ns = recorder_now_ns();      \
        recorder_set_in_call(true);                  \
        open_captures++;                             \
        timer_await_detach();                        \
        CUresult result = CU(symbol) arguments;      \
        open_captures -= result != CUDA_SUCCESS;     \
        return result;                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define TWIN_BEGIN_CAPTURES(symbol, ...) \
    BEGIN_CAPTURE(symbol, __VA_ARGS__) BEGIN_CAPTURE(symbol##_ptsz, __VA_ARGS__)

static CUresult end_capture(__typeof__(&cuStreamEndCapture) real, CUstream stream, CUgraph *graph)
{
    static struct timed_function timed = {.symbol = "cuStreamEndCapture",
                                          .kind = TRACE_ACTIVITY_COMPILE};
    int64_t began_ns = activity_begin();

    /* What was timed meanwhile, such as an allocation, must not count twice. */
    if (began_ns && capturing_since_ns) {
        int64_t latest_ns = activity_latest_end_ns();
        began_ns = latest_ns > capturing_since_ns ? latest_ns : capturing_since_ns;
    }
    capturing_since_ns = 0;
    CUresult result = real(stream, graph);
    open_captures -= result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                     result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    activity_end(&timed, began_ns);
    return result;
}

#define END_CAPTURE(symbol)                                 \
    EXPORT CUresult symbol(CUstream stream, CUgraph *graph) \
    {                                                       \
        return end_capture(CU(symbol), stream, graph);      \
    }

#define JIT_OPTIONS unsigned count, CUjit_option *options, void **values

/* clang-format off */
STREAM_SYNCHRONIZE(cuStreamSynchronize, false)
STREAM_SYNCHRONIZE(cuStreamSynchronize_ptsz, true)
HOOK(SYNC, cuCtxSynchronize, (void), ())
HOOK(SYNC, cuCtxSynchronize_v2, (CUcontext context), (context))
HOOK(SYNC, cuEventSynchronize, (CUevent event), (event))

HOOK(ALLOCATION, cuMemAlloc_v2, (CUdeviceptr *address, size_t bytes), (address, bytes))
HOOK(ALLOCATION, cuMemAllocPitch_v2,
     (CUdeviceptr *address, size_t *pitch, size_t width, size_t height, unsigned element_bytes),
     (address, pitch, width, height, element_bytes))
HOOK(ALLOCATION, cuMemAllocManaged, (CUdeviceptr *address, size_t bytes, unsigned flags),
     (address, bytes, flags))
HOOK(ALLOCATION, cuMemFree_v2, (CUdeviceptr address), (address))

HOOK(ALLOCATION, cuMemAllocHost_v2, (void **memory, size_t bytes), (memory, bytes))
HOOK(ALLOCATION, cuMemHostAlloc, (void **memory, size_t bytes, unsigned flags),
     (memory, bytes, flags))
HOOK(ALLOCATION, cuMemFreeHost, (void *memory), (memory))
HOOK(ALLOCATION, cuMemHostRegister_v2, (void *memory, size_t bytes, unsigned flags),
     (memory, bytes, flags))
HOOK(ALLOCATION, cuMemHostUnregister, (void *memory), (memory))

HOOK(ALLOCATION, cuArrayCreate_v2, (CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape),
     (array, shape))
HOOK(ALLOCATION, cuArray3DCreate_v2, (CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape),
     (array, shape))
HOOK(ALLOCATION, cuArrayDestroy, (CUarray array), (array))
HOOK(ALLOCATION, cuMipmappedArrayCreate,
     (CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels),
     (array, shape, levels))
HOOK(ALLOCATION, cuMipmappedArrayDestroy, (CUmipmappedArray array), (array))

HOOK(ALLOCATION, cuMemAddressReserve,
     (CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr wish, unsigned long long flags),
     (address, bytes, alignment, wish, flags))
HOOK(ALLOCATION, cuMemAddressFree, (CUdeviceptr address, size_t bytes), (address, bytes))
HOOK(ALLOCATION, cuMemCreate,
     (CUmemGenericAllocationHandle *memory, size_t bytes, const CUmemAllocationProp *properties,
      unsigned long long flags),
     (memory, bytes, properties, flags))
HOOK(ALLOCATION, cuMemRelease, (CUmemGenericAllocationHandle memory), (memory))
HOOK(ALLOCATION, cuMemMap,
     (CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle memory,
      unsigned long long flags),
     (address, bytes, offset, memory, flags))
HOOK(ALLOCATION, cuMemUnmap, (CUdeviceptr address, size_t bytes), (address, bytes))
HOOK(ALLOCATION, cuMemSetAccess,
     (CUdeviceptr address, size_t bytes, const CUmemAccessDesc *rights, size_t count),
     (address, bytes, rights, count))

TWIN_HOOKS(ALLOCATION, cuMemAllocAsync, (CUdeviceptr *address, size_t bytes, CUstream stream),
           (address, bytes, stream))
TWIN_HOOKS(ALLOCATION, cuMemAllocFromPoolAsync,
           (CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream),
           (address, bytes, pool, stream))
TWIN_HOOKS(ALLOCATION, cuMemFreeAsync, (CUdeviceptr address, CUstream stream), (address, stream))
HOOK(ALLOCATION, cuMemPoolCreate, (CUmemoryPool *pool, const CUmemPoolProps *properties),
     (pool, properties))
HOOK(ALLOCATION, cuMemPoolTrimTo, (CUmemoryPool pool, size_t bytes), (pool, bytes))
HOOK(ALLOCATION, cuMemPoolDestroy, (CUmemoryPool pool), (pool))

HOOK(COMPILE, cuLinkAddData_v2,
     (CUlinkState link, CUjitInputType type, void *data, size_t bytes, const char *name, JIT_OPTIONS),
     (link, type, data, bytes, name, count, options, values))
HOOK(COMPILE, cuLinkAddFile_v2, (CUlinkState link, CUjitInputType type, const char *path, JIT_OPTIONS),
     (link, type, path, count, options, values))
HOOK(COMPILE, cuLinkComplete, (CUlinkState link, void **image, size_t *bytes), (link, image, bytes))
HOOK(COMPILE, cuFuncLoad, (CUfunction function), (function))

TWIN_HOOKS(COMPILE, cuGraphUpload, (CUgraphExec graph, CUstream stream), (graph, stream))
TWIN_BEGIN_CAPTURES(cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode), (stream, mode))
TWIN_BEGIN_CAPTURES(cuStreamBeginCaptureToGraph, (CUDA_CAPTURE_TO_GRAPH),
                    (stream, graph, after, edges, count, mode))
END_CAPTURE(cuStreamEndCapture)
END_CAPTURE(cuStreamEndCapture_ptsz)
/* clang-format on */
