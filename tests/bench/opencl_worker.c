/* Trivial OpenCL launches on the first device of the type in BENCH_DEVICE, "cpu" or "gpu". */
#include "tests/bench/turns.h"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLATFORMS = 16,
    LAUNCHES_PER_FINISH = 100,
};

static cl_command_queue plain_queue, profiling_queue;
static cl_kernel kernel;

static void check(cl_int status)
{
    if (status != CL_SUCCESS)
        errx(2, "OpenCL error %d", status);
}

static void launch(cl_command_queue queue, cl_event *event, long count)
{
    size_t one = 1;
    for (long i = 1; i <= count; i++) {
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, event));
        if (event)
            check(clReleaseEvent(*event));
        if (i % LAUNCHES_PER_FINISH == 0 || i == count)
            check(clFinish(queue));
    }
}

static void plain(long count)
{
    launch(plain_queue, NULL, count);
}

/* The floor for any OpenCL timer: each launch has a profiling event, and nobody reads it. */
static void with_events(long count)
{
    cl_event event;
    launch(profiling_queue, &event, count);
}

static cl_device_id find_device(const char *type)
{
    cl_device_type wanted = strcmp(type, "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device;
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], wanted, 1, &device, NULL) == CL_SUCCESS)
            return device;
    errx(2, "OpenCL has no %s device", type);
}

int main(int argc, char **argv)
{
    const char *type = getenv("BENCH_DEVICE"), *source = "kernel void empty(void) {}";
    cl_device_id device = find_device(type ? type : "cpu");
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    plain_queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    profiling_queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check(status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL));
    kernel = clCreateKernel(program, "empty", &status);
    check(status);
    plain(1000);
    static const struct work works[] = {{"empty", plain}, {"events", with_events}, {0}};
    return take_turns(argc, argv, works);
}
