/* What the test programs share: a queue on an OpenCL device, which is a CPU unless TEST_ON_GPU is
 * set. Any failure ends the program. */
#ifndef KWATCH_TESTS_RECORDER_APP_H
#define KWATCH_TESTS_RECORDER_APP_H

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>

#define REQUIRE(condition) app_require(condition, #condition, __FILE__, __LINE__)
#define CHECK(call) REQUIRE((call) == CL_SUCCESS)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

struct app {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* in order, without profiling */
    cl_kernel tick;         /* does nothing */
};

extern struct app app;

void app_require(bool holds, const char *what, const char *file, int line);

/* Does nothing the second time. */
void app_open(void);
cl_command_queue app_queue(cl_command_queue_properties properties);
cl_program app_build(const char *source, const char *options);
cl_kernel app_kernel(cl_program program, const char *name);

/* One work-item. */
void app_enqueue(cl_command_queue queue, cl_kernel kernel, cl_event *event);

/* Launches `tick`, and waits for it. */
void app_launch(cl_command_queue queue, long count);

void app_sleep_ms(long milliseconds);
void app_run_threads(long count, void *(*run)(void *), void *argument);

#endif
