/* The driver's calls that launch a kernel. */
#include "preload/cuda/launch.h"
#include "preload/cuda/parameters.h"

#include <errno.h>

/* Below this, loading is not worth a record. */
#define NOTABLE_LOADING_US 50

__attribute__((cold, noinline)) static void identify(struct call *call, CUfunction function)
{
    struct launch *launch = launch_of(call);
    int saved_errno = errno;

    recorder_expect_delay();
    int64_t before_ns = recorder_now_ns();
    call->kernel = function_identify(launch->context, function, &launch->geometry);
    int64_t loading_us = (recorder_now_ns() - before_ns) / 1000;
    launch->loading_us = loading_us < NOTABLE_LOADING_US ? 0 : loading_us;
    errno = saved_errno;
}

/* Flattened, so that a launch that finds the caches cold touches few pages of code.
 * What only a first launch needs is marked cold. */
__attribute__((hot, flatten)) static struct call *
begin_kernel(CUfunction function, struct geometry geometry, CUstream stream, bool per_thread)
{
    struct call *call = launch_begin(TRACE_KERNEL, 1, stream, per_thread);
    if (!call)
        return NULL;

    struct launch *launch = launch_of(call);
    launch->geometry = geometry;
    call->kernel = function_recall(launch->context, function, &launch->geometry);
    if (!call->kernel)
        identify(call, function);
    launch_start(call);
    return call;
}

static struct call *begin_configured(const CUlaunchConfig *config, CUfunction function,
                                     bool per_thread)
{
    if (!config)
        return NULL;
    struct geometry geometry = {{config->gridDimX, config->gridDimY, config->gridDimZ},
                                {config->blockDimX, config->blockDimY, config->blockDimZ},
                                config->sharedMemBytes,
                                0};
    return begin_kernel(function, geometry, config->hStream, per_thread);
}

#define SIZE_PARAMETERS                                                                    \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, \
        unsigned block_z, unsigned shared_bytes
#define SIZES grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes
#define GEOMETRY \
    ((struct geometry){{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, 0})

/* As LAUNCH_HOOKS, for those whose parameters include a kernel's `function` and `values`. */
#define KERNEL_HOOKS(symbol, parameters, arguments, extra, begin)   \
    KERNEL_HOOK(symbol, false, parameters, arguments, extra, begin) \
    KERNEL_HOOK(symbol##_ptsz, true, parameters, arguments, extra, begin)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KERNEL_HOOK(symbol, is_twin, parameters, arguments, extra, begin)              \
    EXPORT CUresult symbol parameters                                                  \
    {                                                                                  \
        const bool per_thread = is_twin;                                               \
        struct call *call = begin;                                                     \
        CUresult result = CU(symbol) arguments;                                        \
        if (call && call->kernel && result == CUDA_SUCCESS && arguments_are_due(call)) \
            parameters_sample(call, function, values, extra);                          \
        return launch_end(call, result);                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The two that nearly all launches use go on the same pages. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
__attribute__((hot)) __typeof__(cuLaunchKernel) cuLaunchKernel;
/* NOLINTNEXTLINE(readability-redundant-declaration) */
__attribute__((hot)) __typeof__(cuLaunchKernelEx) cuLaunchKernelEx;

/* clang-format off */
KERNEL_HOOKS(cuLaunchKernel,
             (CUfunction function, SIZE_PARAMETERS, CUstream stream, void **values, void **extra),
             (function, SIZES, stream, values, extra), extra,
             begin_kernel(function, GEOMETRY, stream, per_thread))
KERNEL_HOOKS(cuLaunchCooperativeKernel,
             (CUfunction function, SIZE_PARAMETERS, CUstream stream, void **values),
             (function, SIZES, stream, values), NULL,
             begin_kernel(function, GEOMETRY, stream, per_thread))
KERNEL_HOOKS(cuLaunchKernelEx,
             (const CUlaunchConfig *config, CUfunction function, void **values, void **extra),
             (config, function, values, extra), extra,
             begin_configured(config, function, per_thread))
/* clang-format on */
