/* The device, through CUDA's driver API. */
#include "kernels/device.h"

#ifdef WITH_CUDA_KERNELS

#include <cuda.h>
#include <dlfcn.h>
#include <err.h>
#include <stdint.h>

#define CUDA_FUNCTIONS(X)       \
    X(cuInit)                   \
    X(cuGetErrorString)         \
    X(cuDeviceGet)              \
    X(cuDeviceGetName)          \
    X(cuDeviceGetAttribute)     \
    X(cuDevicePrimaryCtxRetain) \
    X(cuCtxSetCurrent)          \
    X(cuStreamCreate)           \
    X(cuStreamSynchronize)      \
    X(cuModuleLoadData)         \
    X(cuModuleGetFunction)      \
    X(cuMemAlloc)               \
    X(cuMemAllocHost)           \
    X(cuMemFree)                \
    X(cuMemcpyHtoDAsync)        \
    X(cuMemcpyDtoDAsync)        \
    X(cuLaunchKernel)

#define CALL(function, ...) check(api.function(__VA_ARGS__), #function)

extern const char cuda_image[], lookup_before_image[], lookup_after_image[];

static struct {
    CUDA_FUNCTIONS(API_MEMBER)
} api;
static CUstream streams[STREAM_COUNT];

static const char *describe(CUresult result)
{
    const char *text;
    return api.cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

static void check(CUresult result, const char *function)
{
    if (result != CUDA_SUCCESS)
        errx(2, "%s failed: %s", function, describe(result));
}

static void *load(enum module module, const char *name)
{
    static const char *const images[] = {
        [MODULE_COMMON] = cuda_image,
        [MODULE_LOOKUP_BEFORE] = lookup_before_image,
        [MODULE_LOOKUP_AFTER] = lookup_after_image,
    };
    static CUmodule modules[sizeof images / sizeof images[0]];
    if (!modules[module])
        CALL(cuModuleLoadData, &modules[module], images[module]);
    CUfunction kernel;
    CUresult result = api.cuModuleGetFunction(&kernel, modules[module], name);
    if (result == CUDA_ERROR_NOT_FOUND)
        errx(2, "the kernel %s needs a GPU with tensor cores", name);
    check(result, "cuModuleGetFunction");
    return kernel;
}

static void *allocate(size_t bytes)
{
    CUdeviceptr address;
    CALL(cuMemAlloc, &address, bytes);
    return (void *)(uintptr_t)address;
}

static void release(void *buffer)
{
    CALL(cuMemFree, (uintptr_t)buffer);
}

static void *allocate_pinned(size_t bytes)
{
    void *memory;
    CALL(cuMemAllocHost, &memory, bytes);
    return memory;
}

static void launch_kernel(const struct launch *launch)
{
    struct launch values = *launch;
    void *arguments[5], **next = arguments;
    for (int i = 0; i < 2 && values.buffers[i]; i++)
        *next++ = &values.buffers[i];
    for (int i = 0; i < 3; i++)
        *next++ = &values.numbers[i];
    CALL(cuLaunchKernel, launch->kernel, launch->blocks, 1, 1, GPU_BLOCK_THREADS, 1, 1, 0,
         streams[launch->stream], arguments, NULL);
}

static void copy(void *to, void *from, size_t bytes, enum stream stream)
{
    CALL(cuMemcpyDtoDAsync, (uintptr_t)to, (uintptr_t)from, bytes, streams[stream]);
}

static void upload(void *to, const void *from, size_t bytes, enum stream stream)
{
    CALL(cuMemcpyHtoDAsync, (uintptr_t)to, from, bytes, streams[stream]);
}

static void wait_for(enum stream stream)
{
    CALL(cuStreamSynchronize, streams[stream]);
}

const char *cuda_open(struct device *device, unsigned index)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!(library CUDA_FUNCTIONS(API_LOAD)))
        return "no driver is installed";
    CUdevice handle;
    CUresult result = api.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = api.cuDeviceGet(&handle, index);
    if (result != CUDA_SUCCESS)
        return describe(result);

    int units;
    CALL(cuDeviceGetAttribute, &units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, handle);
    *device = DEVICE_WITH_UNITS(units);
    device->release = release;
    device->allocate_pinned = allocate_pinned;
    device->upload = upload;
    CALL(cuDeviceGetName, device->name, sizeof device->name, handle);
    CUcontext context;
    CALL(cuDevicePrimaryCtxRetain, &context, handle);
    CALL(cuCtxSetCurrent, context);
    for (int i = 0; i < STREAM_COUNT; i++)
        CALL(cuStreamCreate, &streams[i], CU_STREAM_NON_BLOCKING);
    return NULL;
}

#else

const char *cuda_open(struct device *device, unsigned index)
{
    (void)device, (void)index;
    return "kwatch was built without nvcc";
}

#endif
