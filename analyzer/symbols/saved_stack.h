/* A stack that holds its own text, and so outlives the recording that it came from. */
#ifndef KWATCH_SYMBOLS_SAVED_STACK_H
#define KWATCH_SYMBOLS_SAVED_STACK_H

#include "analyzer/symbols/own_frame.h"

struct saved_stack {
    size_t depth;
    struct frame frames[];
};

/* One allocation, for the caller to free. */
struct saved_stack *saved_stack_new(const struct frame *frames, size_t depth);

/* As own_frame_describe(). NULL for a NULL stack. */
char *saved_stack_describe(const struct saved_stack *stack);

#endif
