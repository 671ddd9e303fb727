/* Walks a thread's machine stack with libunwind. */
#ifndef KWATCH_CALLSITE_NATIVE_STACK_H
#define KWATCH_CALLSITE_NATIVE_STACK_H

#include "preload/callsite/stack.h"

/* All that the kernel tells of a sleeping thread's registers. */
struct stack_top {
    uintptr_t sp, pc;
};

/* Once, and not under the loader's lock. False if there is no libunwind. */
bool native_stack_load(void);

/* Under the loader's lock. Adds the frames outside kwatch, up to the first one in the module that
 * holds the address stop_at, or all if that is 0. `top` is NULL for the calling thread. Another
 * thread's frames are right only if it has not run meanwhile. */
void native_stack_walk(struct stack *stack, const struct stack_top *top, uintptr_t stop_at);

#endif
