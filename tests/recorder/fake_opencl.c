/* An OpenCL library in which every kernel is `tick` and has ended when its call returns. It has no
 * threads and outruns any device, and it builds for aarch64 and under ThreadSanitizer.
 * FAKE_CALL_US makes each launch call take that long. */
#include "tests/recorder/app.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

#define KERNEL_NS 20

struct _cl_command_queue {
    cl_command_queue_properties properties;
};

static char object;
static useconds_t call_us;

static cl_int answer(const void *value, size_t size, void *out, size_t *size_out)
{
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

#define ANSWER(type, value) answer(&(type){value}, sizeof(type), out, size_out)
#define QUESTION cl_uint what, size_t size, void *out, size_t *size_out

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    *platforms = (void *)&object;
    *count = 1;
    const char *text = getenv("FAKE_CALL_US");
    call_us = text ? strtoul(text, NULL, 10) : 0;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    *devices = (void *)&object;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, QUESTION)
{
    return CL_INVALID_VALUE;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status)
{
    return (void *)&object;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    cl_command_queue queue = malloc(sizeof *queue);
    queue->properties = properties;
    return queue;
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    free(queue);
    return CL_SUCCESS;
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, QUESTION)
{
    if (what == CL_QUEUE_DEVICE)
        return ANSWER(void *, &object);
    return ANSWER(cl_command_queue_properties, queue->properties);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status)
{
    return (void *)&object;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data)
{
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    return (void *)&object;
}

cl_int clGetKernelInfo(cl_kernel kernel, QUESTION)
{
    if (what == CL_KERNEL_FUNCTION_NAME)
        return answer("tick", sizeof "tick", out, size_out);
    return ANSWER(void *, &object);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUESTION)
{
    return ANSWER(cl_ulong, 0);
}

/* An event is the time of its launch, on a clock that is far from the host's. */
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waits, const cl_event *wait_list, cl_event *event)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (call_us)
        usleep(call_us);
    if (event) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        *event = (cl_event)((now.tv_sec + 1000000) * 1000000000 + now.tv_nsec);
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, QUESTION)
{
    return ANSWER(cl_int, CL_COMPLETE);
}

cl_int clGetEventProfilingInfo(cl_event event, QUESTION)
{
    return ANSWER(cl_ulong, (cl_ulong)event + (what == CL_PROFILING_COMMAND_END ? KERNEL_NS : 0));
}

cl_int clReleaseEvent(cl_event event)
{
    return CL_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */
