/* What is known of a kernel, whichever API launches it. */
#ifndef KWATCH_RECORDER_KERNEL_H
#define KWATCH_RECORDER_KERNEL_H

#include "preload/trace/records.h"

#include <stdatomic.h>

struct kernel {
    struct trace_code code;
    uint32_t static_shared_bytes;
    _Atomic uint32_t typical_ns;   /* of recent timed launches, for the budget; 0 before any */
    _Atomic int64_t next_stack_ns; /* when its call site is next captured */
    _Atomic uint32_t stacks_taken;
    _Atomic int64_t next_arguments_ns; /* when its arguments are next sampled, at the latest */
    _Atomic(struct parameters *) parameters; /* of a CUDA kernel, once they have been asked for */
    char name[];
};

/* Equal arguments give the same kernel, which is never freed, so queued calls can point to it
 * after the app has unloaded the code. Takes a lock. NULL past the memory limit. */
struct kernel *kernel_intern(const char *name, const struct trace_code *code,
                             uint32_t static_shared_bytes);

#endif
