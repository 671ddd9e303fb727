/* Reads the files and lines that the calling thread is at in CPython. */
#ifndef KWATCH_CALLSITE_PYTHON_STACK_H
#define KWATCH_CALLSITE_PYTHON_STACK_H

#include "preload/callsite/stack.h"

/* Once, and not under the loader's lock. Returns an address within the interpreter, or 0 if the
 * process has none of a release that is known here. */
uintptr_t python_stack_load(void);

/* Under the loader's lock. Adds a frame for each file that the thread is in. */
void python_stack_walk(struct stack *stack);

#endif
