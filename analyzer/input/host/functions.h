/* What the functions of CUDA, HIP, OpenCL and the system do, by their names. */
#ifndef KWATCH_INPUT_HOST_FUNCTIONS_H
#define KWATCH_INPUT_HOST_FUNCTIONS_H

#include "preload/trace/records.h"

#include <stdbool.h>

#define NO_ACTIVITY TRACE_ACTIVITY_KIND_COUNT

enum function_work {
    QUEUES_NOTHING,
    QUEUES_TRANSFER,
    QUEUES_KERNEL,
    QUEUES_GRAPH,
};

struct function {
    const char *name; /* not terminated; without a version such as _v3020 or _v2_ptsz */
    size_t length;
    enum function_work queues;
    enum trace_activity_kind activity; /* or NO_ACTIVITY */
    bool is_async;                     /* a copy that holds its caller only if memory is pageable */
    bool is_public; /* the name is known as a driver's or the system's, and is nobody's secret */
};

/* The result points into the name. */
struct function function_of(const char *name);

#endif
