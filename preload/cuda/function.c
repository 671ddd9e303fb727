#include "preload/cuda/function.h"

#include "preload/cuda/device.h"
#include "preload/cuda/module.h"
#include "preload/recorder/cache.h"
#include "preload/recorder/handle_map.h"
#include "preload/recorder/recorder.h"
#include "preload/recorder/threads.h"

#include <stdlib.h>
#include <string.h>

/* Most kernels are launched with one block size, a few with several. */
#define OCCUPANCY_SLOTS 8

/* A kernel on one device. Never freed, and shared by all the handles that it has had. */
struct function {
    struct kernel *kernel;
    _Atomic(const void *) next, next_kernel; /* what a thread launched after it the last time */
    /* Each holds threads, dynamic shared bytes and, in its low byte, blocks an SM. */
    _Atomic uint64_t occupancy[OCCUPANCY_SLOTS];
};

static struct {
    struct handle_map by_handle, by_kernel;
} devices[MAX_DEVICES] = {[0 ... MAX_DEVICES - 1] = {HANDLE_MAP_INIT, HANDLE_MAP_INIT}};

static uint32_t attribute(CUfunction function, CUfunction_attribute which)
{
    int value = 0;
    CU(cuFuncGetAttribute)(&value, which, function);
    return value;
}

/* Launches take a CUkernel in place of a CUfunction, but queries do not. NULL if it is neither. */
static CUfunction loaded_function(CUfunction handle)
{
    CUfunction function = NULL;
    int registers;

    /* A query that fails shows in the driver's log, so it is the last resort. */
    if (!module_symbol_is_kernel(handle) &&
        CU(cuFuncGetAttribute)(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, handle) == CUDA_SUCCESS)
        return handle;
    return CU(cuKernelGetFunction)(&function, (CUkernel)handle) == CUDA_SUCCESS ? function : NULL;
}

static const char *name_of(CUfunction handle, CUfunction function)
{
    const char *name = NULL;

    if (CU(cuFuncGetName)(&name, function) || !name)
        name = module_symbol_name(handle);
    return name ? name : UNNAMED_KERNEL;
}

static struct kernel *kernel_of(CUfunction handle)
{
    int64_t began_ns = recorder_now_ns();
    CUfunction function = loaded_function(handle);
    if (!function)
        return NULL;

    uint32_t architecture = attribute(function, CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    module_count_loading(handle, recorder_now_ns() - began_ns);
    struct trace_code code = module_code(handle, architecture);
    code.registers = attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    code.local_bytes = attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    struct kernel *kernel = kernel_intern(name_of(handle, function), &code,
                                          attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    return kernel ? kernel : kernel_intern(UNNAMED_KERNEL, &(struct trace_code){0}, 0);
}

static struct function *function_add(CUdevice ordinal, CUfunction handle)
{
    struct kernel *kernel = kernel_of(handle);
    if (!kernel)
        return NULL;

    struct function *function = handle_map_find(&devices[ordinal].by_kernel, kernel);
    if (!function) {
        function = calloc(1, sizeof *function);
        if (!function)
            return NULL;
        function->kernel = kernel;
        handle_map_put(&devices[ordinal].by_kernel, kernel, function);
    }
    handle_map_put(&devices[ordinal].by_handle, handle, function);
    return function;
}

static uint32_t threads_of(const struct geometry *geometry)
{
    return geometry->block[0] * geometry->block[1] * geometry->block[2];
}

static uint64_t occupancy_key(const struct geometry *geometry)
{
    return (uint64_t)threads_of(geometry) << 32 | geometry->dynamic_shared_bytes;
}

static _Atomic uint64_t *occupancy_slot(struct function *function, uint64_t key)
{
    return &function->occupancy[(key * 0x9e3779b97f4a7c15U >> 56) % OCCUPANCY_SLOTS];
}

/* A loop comes back to a kernel only after the caches have lost it. So the one that is likely to be
 * next is fetched while the driver launches this one. */
static void anticipate_next(struct function *function)
{
    static THREAD_LOCAL struct function *previous;

    if (previous && previous->next != function) {
        atomic_store_explicit(&previous->next, function, memory_order_relaxed);
        atomic_store_explicit(&previous->next_kernel, function->kernel, memory_order_relaxed);
    }
    previous = function;
    prefetch(function->next, sizeof(struct function));
    prefetch(function->next_kernel, sizeof(struct kernel));
}

struct kernel *function_recall(const struct context *context, CUfunction handle,
                               struct geometry *geometry)
{
    struct function *function = handle_map_find(&devices[context->ordinal].by_handle, handle);
    if (!function)
        return NULL;
    anticipate_next(function);

    uint64_t key = occupancy_key(geometry);
    uint64_t known = atomic_load_explicit(occupancy_slot(function, key), memory_order_relaxed);
    geometry->blocks_per_sm = known & UINT8_MAX;
    return known >> 8 == key ? function->kernel : NULL;
}

static struct kernel *ask_driver(const struct context *context, CUfunction handle,
                                 struct geometry *geometry)
{
    struct function *function = handle_map_find(&devices[context->ordinal].by_handle, handle);
    if (!function)
        function = function_add(context->ordinal, handle);
    if (!function)
        return NULL;

    int blocks = 0;
    CU(cuOccupancyMaxActiveBlocksPerMultiprocessor)
    (&blocks, loaded_function(handle), (int)threads_of(geometry), geometry->dynamic_shared_bytes);
    geometry->blocks_per_sm = blocks;
    uint64_t key = occupancy_key(geometry);
    *occupancy_slot(function, key) = key << 8 | (uint8_t)blocks;
    return function->kernel;
}

struct kernel *function_identify(const struct context *context, CUfunction handle,
                                 struct geometry *geometry)
{
    struct kernel *kernel = function_recall(context, handle, geometry);
    if (kernel || !handle)
        return kernel;

    /* The driver answers for the current context, but a CUkernel runs in that of its stream. */
    bool is_entered = !context->is_dead && CU(cuCtxPushCurrent_v2)(context->handle) == CUDA_SUCCESS;
    kernel = ask_driver(context, handle, geometry);
    if (is_entered)
        CU(cuCtxPopCurrent_v2)(&(CUcontext){0});
    return kernel;
}

void functions_forget(void)
{
    for (size_t i = 0; i < MAX_DEVICES; i++)
        handle_map_clear(&devices[i].by_handle);
}

struct trace_shape function_shape(const struct kernel *kernel, const struct geometry *geometry)
{
    struct trace_shape shape = {
        .code = kernel->code,
        .kind = TRACE_KERNEL,
        .shared_bytes = kernel->static_shared_bytes + geometry->dynamic_shared_bytes,
        .blocks_per_sm = geometry->blocks_per_sm,
    };

    memcpy(shape.grid, geometry->grid, sizeof shape.grid);
    memcpy(shape.block, geometry->block, sizeof shape.block);
    return shape;
}
