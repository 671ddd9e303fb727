/* An OpenCL queue on the first device, with empty kernels. Any failure ends the program. */
#ifndef KWATCH_TESTS_CONTEXT_QUEUE_H
#define KWATCH_TESTS_CONTEXT_QUEUE_H

#include <CL/cl.h>

extern cl_command_queue queue;

/* Makes the queue, and one kernel for each of the names, which are apart by spaces. */
void queue_open(const char *names);
cl_kernel queue_kernel(const char *name);
void queue_check(cl_int status);

/* A macro, so that the call is on the line that uses it. */
#define LAUNCH(kernel)                                                                       \
    (queue_check(                                                                            \
         clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL)), \
     queue_check(clFinish(queue)))

#endif
