/* Reads the files and lines that a thread is at in CPython. Both walks add a frame for each file
 * that the thread is in. */
#ifndef KWATCH_CALLSITE_PYTHON_STACK_H
#define KWATCH_CALLSITE_PYTHON_STACK_H

#include "preload/callsite/stack.h"

/* Of the calling thread, under the loader's lock. */
void python_stack_walk(struct stack *stack);

/* These are for the sampler, with the state of another thread (python_runtime.h). */

/* Inner frames that come and go during the walk are left out. True if the thread is in Python code
 * and stayed at one instruction of it. */
bool python_stack_sample(struct stack *stack, uintptr_t state);

bool python_stack_is_empty(uintptr_t state);

#endif
