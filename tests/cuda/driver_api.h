/* The CUDA driver as an app reaches it: linked, by dlsym or by cuGetProcAddress. */
#ifndef KWATCH_TESTS_CUDA_DRIVER_API_H
#define KWATCH_TESTS_CUDA_DRIVER_API_H

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

/* cuda.h renames most of these to their current symbols, the members too. */
#define DRIVER_FUNCTIONS(X)           \
    X(cuCtxAttach)                    \
    X(cuCtxDestroy)                   \
    X(cuCtxDetach)                    \
    X(cuCtxSetCurrent)                \
    X(cuCtxSynchronize)               \
    X(cuDeviceGetCount)               \
    X(cuDevicePrimaryCtxGetState)     \
    X(cuDevicePrimaryCtxRelease)      \
    X(cuDevicePrimaryCtxReset)        \
    X(cuDevicePrimaryCtxRetain)       \
    X(cuGraphExecDestroy)             \
    X(cuGraphExecKernelNodeSetParams) \
    X(cuGraphExecUpdate)              \
    X(cuGraphGetNodes)                \
    X(cuGraphInstantiateWithFlags)    \
    X(cuGraphLaunch)                  \
    X(cuGraphNodeSetEnabled)          \
    X(cuInit)                         \
    X(cuLaunchCooperativeKernel)      \
    X(cuLaunchKernel)                 \
    X(cuLaunchKernelEx)               \
    X(cuKernelGetFunction)            \
    X(cuLibraryGetKernel)             \
    X(cuLibraryUnload)                \
    X(cuLibraryLoadData)              \
    X(cuMemAlloc)                     \
    X(cuMemAllocHost)                 \
    X(cuMemFree)                      \
    X(cuMemcpyDtoH)                   \
    X(cuMemcpyHtoD)                   \
    X(cuMemcpyHtoDAsync)              \
    X(cuMemsetD32)                    \
    X(cuModuleGetFunction)            \
    X(cuModuleLoadData)               \
    X(cuModuleUnload)                 \
    X(cuStreamBeginCapture)           \
    X(cuStreamCreate)                 \
    X(cuStreamDestroy)                \
    X(cuStreamEndCapture)             \
    X(cuStreamSynchronize)

extern struct driver {
#define X(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_FUNCTIONS(X)
#undef X
} driver;

/* `how` is linked, dlsym, getproc, per-thread or, on the fake driver only, old-runtime.
 * Ends the program if that fails. */
void driver_load(const char *how);

/* A function as a runtime of that release gets it, whichever way the others were found. */
void *driver_find(const char *name, int version);

/* cuCtxCreate, whose signature changes from release to release. */
CUcontext driver_new_context(void);

/* CUPTI as an app's own profiler uses it. Stopping prints how many kernels it timed. */
void profiler_start(void);
void profiler_stop(void);

#endif
