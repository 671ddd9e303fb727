/* What the kernel says that one of this process's threads is doing. */
#ifndef KWATCH_TELEMETRY_THREAD_STATE_H
#define KWATCH_TELEMETRY_THREAD_STATE_H

#include "preload/callsite/native_stack.h"

enum thread_mode {
    THREAD_GONE,
    THREAD_RUNNING, /* or ready to */
    THREAD_SLEEPING,
};

/* Of a sleeping thread, the rest is 0 where it is not known: a process that is not dumpable may
 * not read it, and a page fault is no system call. */
struct thread_state {
    enum thread_mode mode;
    const char *call; /* the system call's name, for those that commonly block */
    struct stack_top top;
    struct {
        uintptr_t address;
        uint32_t operation, value;
    } futex;
};

struct thread_state thread_state_read(uint32_t thread);

/* The thread that a sleeping one waits for, if it is joining that or locking its mutex; else 0.
 * Between snapshot_begin() and snapshot_end(). */
uint32_t thread_state_awaited(const struct thread_state *state);

#endif
