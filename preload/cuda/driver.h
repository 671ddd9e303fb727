/* The functions of the CUDA driver that we hook or call.
 *
 * Only the driver is hooked: every runtime and library ends up there, so each launch is seen once.
 */
#ifndef KWATCH_CUDA_DRIVER_H
#define KWATCH_CUDA_DRIVER_H

#include "preload/interpose/interpose.h"

#include <stdbool.h>

/* Makes cuda.h declare every variant under its exported name, instead of renaming by macros. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

/* Newer than the oldest toolkit that we build with. */
/* NOLINTBEGIN(readability-redundant-declaration) */
struct CUgraphEdgeData_st;
struct CUgraphNodeParams_st;
struct CUgreenCtx_st;
CUresult cuCtxSynchronize_v2(CUcontext context);
CUresult cuCtxFromGreenCtx(CUcontext *context, struct CUgreenCtx_st *green);
CUresult cuGreenCtxDestroy(struct CUgreenCtx_st *green);
CUresult cuStreamGetGreenCtx(CUstream stream, struct CUgreenCtx_st **green);
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device);
CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end);
CUresult cuFuncGetName(const char **name, CUfunction function);
CUresult cuFuncLoad(CUfunction function);
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size);
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size);
CUresult cuGraphExecNodeSetParams(CUgraphExec handle, CUgraphNode node,
                                  struct CUgraphNodeParams_st *contents);
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *dependencies,
                                       struct CUgraphEdgeData_st *edges, size_t *count);

struct CUmemcpyAttributes_st;
struct CUDA_MEMCPY3D_BATCH_OP_st;
#define CUDA_DECLARE_PTSZ(name, ...) CUresult name(__VA_ARGS__), name##_ptsz(__VA_ARGS__)
#define CUDA_BATCH                                                   \
    CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, \
        struct CUmemcpyAttributes_st *attributes, size_t *attribute_starts, size_t attribute_count
#define CUDA_BOXES size_t count, struct CUDA_MEMCPY3D_BATCH_OP_st *boxes
CUDA_DECLARE_PTSZ(cuMemcpyBatchAsync, CUDA_BATCH, size_t *culprit, CUstream stream);
CUDA_DECLARE_PTSZ(cuMemcpyBatchAsync_v2, CUDA_BATCH, CUstream stream);
CUDA_DECLARE_PTSZ(cuMemcpy3DBatchAsync, CUDA_BOXES, size_t *culprit, unsigned long long flags,
                  CUstream stream);
CUDA_DECLARE_PTSZ(cuMemcpy3DBatchAsync_v2, CUDA_BOXES, unsigned long long flags, CUstream stream);
CUDA_DECLARE_PTSZ(cuMemcpyWithAttributesAsync, CUdeviceptr to, CUdeviceptr from, size_t bytes,
                  struct CUmemcpyAttributes_st *attributes, CUstream stream);
CUDA_DECLARE_PTSZ(cuMemcpy3DWithAttributesAsync, struct CUDA_MEMCPY3D_BATCH_OP_st *box,
                  unsigned long long flags, CUstream stream);

struct CUgraphEdgeData_st;
#define CUDA_CAPTURE_TO_GRAPH                                 \
    CUstream stream, CUgraph graph, const CUgraphNode *after, \
        const struct CUgraphEdgeData_st *edges, size_t count, CUstreamCaptureMode mode
CUDA_DECLARE_PTSZ(cuStreamBeginCaptureToGraph, CUDA_CAPTURE_TO_GRAPH);
/* NOLINTEND(readability-redundant-declaration) */

/* X(symbol, name, version, per_thread): cuGetProcAddress yields the symbol when it is asked for
 * that name at that version, with or without the per-thread default stream. */
#define CUDA_PLAIN(X, name, suffix, version) X(name##suffix, name, version, false)
#define CUDA_PTSZ(X, name, suffix, version) \
    CUDA_PLAIN(X, name, suffix, version) X(name##suffix##_ptsz, name, version, true)
#define CUDA_PTDS(X, name, suffix) \
    CUDA_PLAIN(X, name, suffix, 11030) X(name##suffix##_ptds, name, 11030, true)
#define CUDA_TRANSFER(X, name, suffix) \
    CUDA_PTDS(X, name, suffix) CUDA_PTSZ(X, name##Async, suffix, 11030)

/* clang-format off */
#define CUDA_HOOKED(X)                                     \
    CUDA_PLAIN(X, cuGetProcAddress, , 11030)               \
    CUDA_PLAIN(X, cuGetProcAddress, _v2, 12000)            \
    CUDA_PTSZ(X, cuLaunchKernel, , 11030)                  \
    CUDA_PTSZ(X, cuLaunchKernelEx, , 11060)                \
    CUDA_PTSZ(X, cuLaunchCooperativeKernel, , 11030)       \
    CUDA_PTSZ(X, cuGraphLaunch, , 11030)                   \
    CUDA_PTSZ(X, cuStreamSynchronize, , 11030)             \
    CUDA_PLAIN(X, cuCtxSynchronize, , 11030)               \
    CUDA_PLAIN(X, cuCtxSynchronize, _v2, 13000)            \
    CUDA_PLAIN(X, cuEventSynchronize, , 11030)             \
    CUDA_PLAIN(X, cuMemAlloc, _v2, 11030)                  \
    CUDA_PLAIN(X, cuMemAllocPitch, _v2, 11030)             \
    CUDA_PLAIN(X, cuMemAllocManaged, , 11030)              \
    CUDA_PLAIN(X, cuMemFree, _v2, 11030)                   \
    CUDA_PLAIN(X, cuMemAllocHost, _v2, 11030)              \
    CUDA_PLAIN(X, cuMemHostAlloc, , 11030)                 \
    CUDA_PLAIN(X, cuMemFreeHost, , 11030)                  \
    CUDA_PLAIN(X, cuMemHostRegister, _v2, 11030)           \
    CUDA_PLAIN(X, cuMemHostUnregister, , 11030)            \
    CUDA_PLAIN(X, cuArrayCreate, _v2, 11030)               \
    CUDA_PLAIN(X, cuArray3DCreate, _v2, 11030)             \
    CUDA_PLAIN(X, cuArrayDestroy, , 11030)                 \
    CUDA_PLAIN(X, cuMipmappedArrayCreate, , 11030)         \
    CUDA_PLAIN(X, cuMipmappedArrayDestroy, , 11030)        \
    CUDA_PLAIN(X, cuMemAddressReserve, , 11030)            \
    CUDA_PLAIN(X, cuMemAddressFree, , 11030)               \
    CUDA_PLAIN(X, cuMemCreate, , 11030)                    \
    CUDA_PLAIN(X, cuMemRelease, , 11030)                   \
    CUDA_PLAIN(X, cuMemMap, , 11030)                       \
    CUDA_PLAIN(X, cuMemUnmap, , 11030)                     \
    CUDA_PLAIN(X, cuMemSetAccess, , 11030)                 \
    CUDA_PTSZ(X, cuMemAllocAsync, , 11030)                 \
    CUDA_PTSZ(X, cuMemAllocFromPoolAsync, , 11030)         \
    CUDA_PTSZ(X, cuMemFreeAsync, , 11030)                  \
    CUDA_PLAIN(X, cuMemPoolCreate, , 11030)                \
    CUDA_PLAIN(X, cuMemPoolTrimTo, , 11030)                \
    CUDA_PLAIN(X, cuMemPoolDestroy, , 11030)               \
    CUDA_PLAIN(X, cuLinkAddData, _v2, 11030)               \
    CUDA_PLAIN(X, cuLinkAddFile, _v2, 11030)               \
    CUDA_PLAIN(X, cuLinkComplete, , 11030)                 \
    CUDA_PLAIN(X, cuFuncLoad, , 12040)                     \
    CUDA_PTSZ(X, cuGraphUpload, , 11030)                   \
    CUDA_PTSZ(X, cuStreamBeginCapture, _v2, 11030)         \
    CUDA_PTSZ(X, cuStreamBeginCaptureToGraph, , 12030)     \
    CUDA_PTSZ(X, cuStreamEndCapture, , 11030)              \
    CUDA_PLAIN(X, cuStreamDestroy, , 2000)                 \
    CUDA_PLAIN(X, cuStreamDestroy, _v2, 11030)             \
    CUDA_TRANSFER(X, cuMemcpy, )                           \
    CUDA_TRANSFER(X, cuMemcpyHtoD, _v2)                    \
    CUDA_TRANSFER(X, cuMemcpyDtoH, _v2)                    \
    CUDA_TRANSFER(X, cuMemcpyDtoD, _v2)                    \
    CUDA_TRANSFER(X, cuMemcpyPeer, )                       \
    CUDA_TRANSFER(X, cuMemcpy2D, _v2)                      \
    CUDA_PTDS(X, cuMemcpy2DUnaligned, _v2)                 \
    CUDA_TRANSFER(X, cuMemcpy3D, _v2)                      \
    CUDA_TRANSFER(X, cuMemcpy3DPeer, )                     \
    CUDA_TRANSFER(X, cuMemcpyHtoA, _v2)                    \
    CUDA_TRANSFER(X, cuMemcpyAtoH, _v2)                    \
    CUDA_PTDS(X, cuMemcpyDtoA, _v2)                        \
    CUDA_PTDS(X, cuMemcpyAtoD, _v2)                        \
    CUDA_PTDS(X, cuMemcpyAtoA, _v2)                        \
    CUDA_PTSZ(X, cuMemcpyBatchAsync, , 12080)              \
    CUDA_PTSZ(X, cuMemcpyBatchAsync, _v2, 13000)           \
    CUDA_PTSZ(X, cuMemcpy3DBatchAsync, , 12080)            \
    CUDA_PTSZ(X, cuMemcpy3DBatchAsync, _v2, 13000)         \
    CUDA_PTSZ(X, cuMemcpyWithAttributesAsync, , 13020)     \
    CUDA_PTSZ(X, cuMemcpy3DWithAttributesAsync, , 13020)   \
    CUDA_PTDS(X, cuMemsetD8, _v2)                          \
    CUDA_PTDS(X, cuMemsetD16, _v2)                         \
    CUDA_PTDS(X, cuMemsetD32, _v2)                         \
    CUDA_PTDS(X, cuMemsetD2D8, _v2)                        \
    CUDA_PTDS(X, cuMemsetD2D16, _v2)                       \
    CUDA_PTDS(X, cuMemsetD2D32, _v2)                       \
    CUDA_PTSZ(X, cuMemsetD8Async, , 11030)                 \
    CUDA_PTSZ(X, cuMemsetD16Async, , 11030)                \
    CUDA_PTSZ(X, cuMemsetD32Async, , 11030)                \
    CUDA_PTSZ(X, cuMemsetD2D8Async, , 11030)               \
    CUDA_PTSZ(X, cuMemsetD2D16Async, , 11030)              \
    CUDA_PTSZ(X, cuMemsetD2D32Async, , 11030)              \
    CUDA_PLAIN(X, cuGraphInstantiate, , 10000)             \
    CUDA_PLAIN(X, cuGraphInstantiate, _v2, 11030)          \
    CUDA_PLAIN(X, cuGraphInstantiateWithFlags, , 11040)    \
    CUDA_PTSZ(X, cuGraphInstantiateWithParams, , 12000)    \
    CUDA_PLAIN(X, cuGraphExecUpdate, , 11030)              \
    CUDA_PLAIN(X, cuGraphExecUpdate, _v2, 12000)           \
    CUDA_PLAIN(X, cuGraphExecKernelNodeSetParams, , 11030) \
    CUDA_PLAIN(X, cuGraphExecKernelNodeSetParams, _v2, 12000) \
    CUDA_PLAIN(X, cuGraphExecChildGraphNodeSetParams, , 11030) \
    CUDA_PLAIN(X, cuGraphExecMemcpyNodeSetParams, , 11030) \
    CUDA_PLAIN(X, cuGraphExecMemsetNodeSetParams, , 11030) \
    CUDA_PLAIN(X, cuGraphExecNodeSetParams, , 12020)       \
    CUDA_PLAIN(X, cuGraphNodeSetEnabled, , 11060)          \
    CUDA_PLAIN(X, cuGraphExecDestroy, , 11030)             \
    CUDA_PLAIN(X, cuModuleLoad, , 11030)                   \
    CUDA_PLAIN(X, cuModuleLoadData, , 11030)               \
    CUDA_PLAIN(X, cuModuleLoadDataEx, , 11030)             \
    CUDA_PLAIN(X, cuModuleLoadFatBinary, , 11030)          \
    CUDA_PLAIN(X, cuModuleGetFunction, , 11030)            \
    CUDA_PLAIN(X, cuModuleUnload, , 11030)                 \
    CUDA_PLAIN(X, cuLibraryLoadData, , 12000)              \
    CUDA_PLAIN(X, cuLibraryLoadFromFile, , 12000)          \
    CUDA_PLAIN(X, cuLibraryGetKernel, , 12000)             \
    CUDA_PLAIN(X, cuLibraryGetModule, , 12000)             \
    CUDA_PLAIN(X, cuLibraryUnload, , 12000)                \
    CUDA_PLAIN(X, cuKernelGetFunction, , 12000)            \
    CUDA_PLAIN(X, cuCtxDetach, , 11030)                    \
    CUDA_PLAIN(X, cuCtxDestroy, , 2000)                    \
    CUDA_PLAIN(X, cuCtxDestroy, _v2, 11030)                \
    CUDA_PLAIN(X, cuGreenCtxDestroy, , 12040)              \
    CUDA_PLAIN(X, cuDevicePrimaryCtxRetain, , 11030)       \
    CUDA_PLAIN(X, cuDevicePrimaryCtxRelease, , 7000)       \
    CUDA_PLAIN(X, cuDevicePrimaryCtxRelease, _v2, 11030)   \
    CUDA_PLAIN(X, cuDevicePrimaryCtxReset, , 7000)         \
    CUDA_PLAIN(X, cuDevicePrimaryCtxReset, _v2, 11030)

#define CUDA_CALLED(X)                             \
    X(cuCtxFromGreenCtx)                           \
    X(cuCtxGetCurrent)                             \
    X(cuCtxGetDevice)                              \
    X(cuCtxPopCurrent_v2)                          \
    X(cuCtxPushCurrent_v2)                         \
    X(cuDeviceGetAttribute)                        \
    X(cuDeviceGetName)                             \
    X(cuDeviceGetUuid)                             \
    X(cuDeviceGetUuid_v2)                          \
    X(cuDevicePrimaryCtxGetState)                  \
    X(cuDeviceTotalMem_v2)                         \
    X(cuDriverGetVersion)                          \
    X(cuEventCreate)                               \
    X(cuEventDestroy_v2)                           \
    X(cuEventElapsedTime)                          \
    X(cuEventElapsedTime_v2)                       \
    X(cuEventQuery)                                \
    X(cuEventRecord)                               \
    X(cuFuncGetAttribute)                          \
    X(cuFuncGetName)                               \
    X(cuFuncGetParamInfo)                          \
    X(cuGetErrorName)                              \
    X(cuGraphAddDependencies)                      \
    X(cuGraphAddEventRecordNode)                   \
    X(cuGraphChildGraphNodeGetGraph)               \
    X(cuGraphClone)                                \
    X(cuGraphDestroy)                              \
    X(cuGraphGetNodes)                             \
    X(cuGraphKernelNodeGetAttribute)               \
    X(cuGraphKernelNodeGetParams)                  \
    X(cuGraphKernelNodeGetParams_v2)               \
    X(cuGraphNodeGetDependencies_v2)               \
    X(cuGraphNodeGetType)                          \
    X(cuKernelGetParamInfo)                        \
    X(cuMemGetInfo_v2)                             \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(cuPointerGetAttributes)                      \
    X(cuStreamCreate)                              \
    X(cuStreamGetCtx)                              \
    X(cuStreamGetGreenCtx)                         \
    X(cuStreamIsCapturing)                         \
    X(cuStreamWaitEvent)                           \
    X(cuThreadExchangeStreamCaptureMode)

enum cuda_function {
#define X(symbol, ...) INDEX_##symbol,
    CUDA_HOOKED(X)
#undef X
#define X(symbol) INDEX_##symbol,
    CUDA_CALLED(X)
#undef X
    CUDA_FUNCTION_COUNT
};
/* clang-format on */

extern struct hook cuda_hooks[CUDA_FUNCTION_COUNT];
extern const struct api cuda_api;
extern const struct source cuda_source;

/* Stands in for a function that this driver lacks. */
CUresult cuda_missing(void);

/* Looks up every function, once the driver is loaded. The writer must never have to: it would wait
 * for the loader's lock, which a library holds while it ends its context at dlclose. */
__attribute__((cold, noinline)) void cuda_resolve_all(void);

static inline void *cuda_real(enum cuda_function index)
{
    void *real = hook_real(&cuda_api, &cuda_hooks[index]);
    return real ? real : (void *)cuda_missing;
}

/* The driver's own function, past our hooks: CU(cuEventQuery)(event). */
#define CU(symbol) ((__typeof__(&(symbol)))cuda_real(INDEX_##symbol))
#define CU_HAS(symbol) (cuda_real(INDEX_##symbol) != (void *)cuda_missing)

/* The handle by which a default stream goes whichever way the caller was built. */
static inline CUstream stream_explicit_handle(CUstream stream, bool per_thread)
{
    if (stream)
        return stream;
    return per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

#endif
