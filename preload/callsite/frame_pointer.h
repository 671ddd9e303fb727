/* Finds the frame pointer of a sleeping thread on x86-64. The kernel does not tell it, and without
 * it no caller can be found of a function that was built to keep one. */
#ifndef KWATCH_CALLSITE_FRAME_POINTER_H
#define KWATCH_CALLSITE_FRAME_POINTER_H

#include <stdint.h>

/* Of the function that starts at this address and has this stack pointer; 0 if unsure. */
uintptr_t frame_pointer_find(uintptr_t function, uintptr_t sp);

#endif
