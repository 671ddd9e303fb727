#include "tests/recorder/app.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define LAUNCHES_PER_FINISH 256
#define MAX_PLATFORMS 16

struct app app;

void app_require(bool holds, const char *what, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
        abort();
    }
}

cl_command_queue app_queue(cl_command_queue_properties properties)
{
    cl_command_queue queue = clCreateCommandQueue(app.context, app.device, properties, NULL);
    REQUIRE(queue);
    return queue;
}

cl_program app_build(const char *source, const char *options)
{
    cl_program program = clCreateProgramWithSource(app.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &app.device, options, NULL, NULL));
    return program;
}

cl_kernel app_kernel(cl_program program, const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    REQUIRE(kernel);
    return kernel;
}

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count;
    cl_device_id device;
    CHECK(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
            return device;
    return NULL;
}

void app_open(void)
{
    if (app.context)
        return;
    app.device = find_device(getenv("TEST_ON_GPU") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    REQUIRE(app.device);
    app.context = clCreateContext(NULL, 1, &app.device, NULL, NULL, NULL);
    app.queue = app_queue(0);
    app.tick = app_kernel(app_build("kernel void tick() {}", NULL), "tick");
}

void app_enqueue(cl_command_queue queue, cl_kernel kernel, cl_event *event)
{
    const size_t one = 1;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, event));
}

void app_launch(cl_command_queue queue, long count)
{
    for (long i = 1; i <= count; i++) {
        app_enqueue(queue, app.tick, NULL);
        if (i % LAUNCHES_PER_FINISH == 0 || i == count)
            CHECK(clFinish(queue));
    }
}

void app_sleep_ms(long milliseconds)
{
    struct timespec pause = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    REQUIRE(nanosleep(&pause, NULL) == 0);
}

void app_run_threads(long count, void *(*run)(void *), void *argument)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    for (long i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, run, argument) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}
