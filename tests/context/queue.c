#include "tests/context/queue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cl_command_queue queue;
static cl_program program;

void queue_check(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "OpenCL error %d\n", status);
    exit(1);
}

void queue_open(const char *names)
{
    char source[2048] = "";
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;

    for (const char *name = names; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        snprintf(source + strlen(source), sizeof source - strlen(source), "kernel void %.*s() {}\n",
                 length, name);
        name += length;
    }
    queue_check(clGetPlatformIDs(1, &platform, NULL));
    queue_check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    queue_check(status);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    queue_check(status);
    program = clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, &status);
    queue_check(status);
    queue_check(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
}

cl_kernel queue_kernel(const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);

    queue_check(status);
    return kernel;
}
