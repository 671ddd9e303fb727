/* What all hooks that enqueue a command do before and after the real function. */
#ifndef KWATCH_OPENCL_ENQUEUE_H
#define KWATCH_OPENCL_ENQUEUE_H

#include "preload/opencl/timer.h"

struct enqueue {
    struct call *call; /* NULL if the command is only passed on */
    cl_event *event;   /* what to give the real function */
    struct command command;
};

/* `kernel` counts only for TRACE_KERNEL; `event` is the app's own argument. */
void enqueue_begin(struct enqueue *enqueue, cl_command_queue queue, enum trace_kind kind,
                   cl_kernel kernel, cl_event *event);

/* Whether the command has to be described, and then committed. Sizes are looked at only now, when
 * the runtime has found the app's pointers good. */
bool enqueue_succeeded(struct enqueue *enqueue, cl_int status);
void enqueue_commit(struct enqueue *enqueue);

#endif
