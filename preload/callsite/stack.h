/* A captured stack. It holds its own text, so it outlives the modules that it names. */
#ifndef KWATCH_CALLSITE_STACK_H
#define KWATCH_CALLSITE_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The app's own frame is near the inner end, so a deeper stack loses only its outer part. */
#define STACK_MAX_NATIVE_FRAMES 64
#define STACK_MAX_PYTHON_FRAMES 48

struct stack_frame {
    const char *module, *build_id; /* as in struct trace_stack_frame */
    uintptr_t offset;
};

struct stack {
    size_t depth, text_used;
    struct stack_frame frames[STACK_MAX_NATIVE_FRAMES + STACK_MAX_PYTHON_FRAMES];
    char text[8192];
};

/* Adds the next frame outwards, copying its text. False if there is no room. */
bool stack_add(struct stack *stack, struct stack_frame frame);

#endif
