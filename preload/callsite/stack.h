/* A captured stack. It holds its own text, so it outlives the modules that it names. */
#ifndef KWATCH_CALLSITE_STACK_H
#define KWATCH_CALLSITE_STACK_H

#include "preload/trace/batch.h"
#include "preload/trace/catalog.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The app's own frame is near the inner end, so a deeper stack loses only its outer part.
 * Python's are counted in files; python_stack.c says which are kept. */
#define STACK_MAX_NATIVE_FRAMES 64
#define STACK_MAX_PYTHON_FRAMES 48

struct stack_frame {
    const char *module, *build_id; /* as in struct trace_stack_frame */
    uintptr_t offset;
};

struct stack {
    size_t depth, text_used;
    struct stack_frame frames[STACK_MAX_NATIVE_FRAMES + STACK_MAX_PYTHON_FRAMES];
    char text[16384];
};

static inline void stack_clear(struct stack *stack)
{
    stack->depth = stack->text_used = 0;
}

/* Adds the next frame outwards, copying its text. False if there is no room. */
bool stack_add(struct stack *stack, struct stack_frame frame);

bool stack_equals(const struct stack *one, const struct stack *other);

/* Adds a row for each frame, like the given one in its time, thread, kernel and stall. */
void stack_write(const struct stack *stack, struct trace_stack_frame row, struct trace_batch *batch,
                 struct trace_catalog *catalog);

/* The id of a text of a stack's rows; that of "" when memory runs out. */
uint32_t stack_add_text(struct trace_catalog *catalog, const char *text);

#endif
