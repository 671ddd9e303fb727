/* The OpenCL functions that we hook or call. */
#ifndef KWATCH_OPENCL_API_H
#define KWATCH_OPENCL_API_H

#include "preload/interpose/interpose.h"

#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#define OPENCL_HOOKED(X)                        \
    X(clBuildProgram)                           \
    X(clCompileProgram)                         \
    X(clCreateBuffer)                           \
    X(clCreateBufferWithProperties)             \
    X(clCreateCommandQueue)                     \
    X(clCreateCommandQueueWithProperties)       \
    X(clCreateImage)                            \
    X(clCreateImage2D)                          \
    X(clCreateImage3D)                          \
    X(clCreateImageWithProperties)              \
    X(clCreateProgramWithBinary)                \
    X(clCreateProgramWithBuiltInKernels)        \
    X(clCreateProgramWithIL)                    \
    X(clCreateProgramWithSource)                \
    X(clEnqueueCopyBuffer)                      \
    X(clEnqueueCopyBufferRect)                  \
    X(clEnqueueCopyBufferToImage)               \
    X(clEnqueueCopyImage)                       \
    X(clEnqueueCopyImageToBuffer)               \
    X(clEnqueueFillBuffer)                      \
    X(clEnqueueFillImage)                       \
    X(clEnqueueMapBuffer)                       \
    X(clEnqueueMapImage)                        \
    X(clEnqueueMigrateMemObjects)               \
    X(clEnqueueNDRangeKernel)                   \
    X(clEnqueueReadBuffer)                      \
    X(clEnqueueReadBufferRect)                  \
    X(clEnqueueReadImage)                       \
    X(clEnqueueSVMMap)                          \
    X(clEnqueueSVMMemFill)                      \
    X(clEnqueueSVMMemcpy)                       \
    X(clEnqueueSVMMigrateMem)                   \
    X(clEnqueueSVMUnmap)                        \
    X(clEnqueueTask)                            \
    X(clEnqueueUnmapMemObject)                  \
    X(clEnqueueWriteBuffer)                     \
    X(clEnqueueWriteBufferRect)                 \
    X(clEnqueueWriteImage)                      \
    X(clFinish)                                 \
    X(clGetCommandQueueInfo)                    \
    X(clGetEventProfilingInfo)                  \
    X(clGetExtensionFunctionAddressForPlatform) \
    X(clLinkProgram)                            \
    X(clReleaseCommandQueue)                    \
    X(clReleaseKernel)                          \
    X(clReleaseMemObject)                       \
    X(clRetainCommandQueue)                     \
    X(clSVMAlloc)                               \
    X(clSVMFree)                                \
    X(clSetCommandQueueProperty)                \
    X(clSetKernelArg)                           \
    X(clWaitForEvents)

#define OPENCL_CALLED(X)        \
    X(clGetDeviceInfo)          \
    X(clGetEventInfo)           \
    X(clGetImageInfo)           \
    X(clGetKernelInfo)          \
    X(clGetKernelWorkGroupInfo) \
    X(clGetMemObjectInfo)       \
    X(clGetPlatformInfo)        \
    X(clReleaseEvent)           \
    X(clRetainEvent)

enum opencl_function {
#define X(name) INDEX_##name,
    OPENCL_HOOKED(X) OPENCL_CALLED(X)
#undef X
};

extern struct hook opencl_hooks[];
extern const struct api opencl_api;

/* Stand in for a function that the process lacks, which a weak reference can lead an app to. */
cl_int opencl_missing_status(void);
void *opencl_missing_object(void);

static inline void *opencl_real(enum opencl_function index, void *missing)
{
    void *real = hook_real(&opencl_api, &opencl_hooks[index]);
    return real ? real : missing;
}

/* The runtime's own function, past our hooks: CL(clFinish)(queue). CL_MAKE is for those that
 * return an object instead of a status. */
#define CL(name) ((__typeof__(&(name)))opencl_real(INDEX_##name, opencl_missing_status))
#define CL_MAKE(name) ((__typeof__(&(name)))opencl_real(INDEX_##name, opencl_missing_object))

#endif
