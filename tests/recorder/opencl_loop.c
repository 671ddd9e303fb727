/* A loop of two kernels and a wait, which gains a fault halfway:
 *
 *     opencl_loop none|build|allocate|read|fail|probe STEPS [FIRST_FAULTY_STEP]
 *
 * It prints how often the fault's function was called, and the nanoseconds that those calls took.
 */
#include "tests/recorder/app.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char source[] = "kernel void solve(global float *x)"
                             "{ for (int i = 0; i < 500000; i++) x[0] = x[0] * 0.5f + 1; }";
static long calls, spent_ns;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#define MEASURE(statement)               \
    do {                                 \
        long began_ns = now_ns();        \
        statement;                       \
        spent_ns += now_ns() - began_ns; \
        calls++;                         \
    } while (0)

static void build(void)
{
    cl_program program = clCreateProgramWithSource(app.context, 1, &(const char *){source}, 0, 0);
    MEASURE(CHECK(clBuildProgram(program, 1, &app.device, NULL, NULL, NULL))); /* build */
    CHECK(clReleaseProgram(program));
}

static void allocate(void)
{
    for (int i = 0; i < 100; i++) {
        cl_mem scratch;
        MEASURE(scratch = clCreateBuffer(app.context, 0, 4096, NULL, NULL)); /* allocate */
        CHECK(clReleaseMemObject(scratch));
    }
}

static void read_back(cl_mem x)
{
    float y;
    CHECK(clEnqueueReadBuffer(app.queue, x, CL_FALSE, 0, sizeof y, &y, 0, NULL, NULL));
    MEASURE(CHECK(clEnqueueReadBuffer(app.queue, x, CL_TRUE, 0, 4, &y, 0, NULL, NULL))); /* read */
}

/* A group of two does not divide three work-items. */
static void fail(cl_kernel kernel)
{
    const size_t all = 3, group = 2;
    MEASURE(clEnqueueNDRangeKernel(app.queue, kernel, 1, 0, &all, &group, 0, 0, 0)); /* fail */
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 3);
    long steps = strtol(argv[2], NULL, 10);
    long onset = argc > 3 ? strtol(argv[3], NULL, 10) : steps / 2;

    app_open();
    cl_kernel solve = app_kernel(app_build(source, NULL), "solve");
    cl_mem x = clCreateBuffer(app.context, CL_MEM_COPY_HOST_PTR, 4, &(float){0}, NULL);
    CHECK(clSetKernelArg(solve, 0, sizeof(cl_mem), &x));
    for (int i = 0; i < 2 && strcmp(argv[1], "probe") == 0; i++)
        fail(solve);
    for (long step = 0; step < steps; step++) {
        const char *fault = step < onset ? "none" : argv[1];
        if (strcmp(fault, "build") == 0)
            build();
        if (strcmp(fault, "allocate") == 0)
            allocate();
        app_enqueue(app.queue, app.tick, NULL);
        if (strcmp(fault, "fail") == 0)
            fail(solve);
        else
            app_enqueue(app.queue, solve, NULL);
        if (strcmp(fault, "read") == 0)
            read_back(x);
        CHECK(clFinish(app.queue));
    }
    printf("%ld %ld\n", calls, spent_ns);
    return 0;
}
