#include "analyzer/symbols/saved_stack.h"

#include <string.h>

static const char *append(char **end, const char *text)
{
    const char *copy = *end;

    *end = stpcpy(*end, text) + 1;
    return copy;
}

struct saved_stack *saved_stack_new(const struct frame *frames, size_t depth)
{
    size_t bytes = sizeof(struct saved_stack) + depth * sizeof *frames;

    for (size_t i = 0; i < depth; i++)
        bytes += strlen(frames[i].module) + strlen(frames[i].build_id) + 2;

    struct saved_stack *stack = xcalloc(1, bytes);
    char *end = (char *)(stack->frames + depth);
    for (; stack->depth < depth; stack->depth++, frames++) {
        const char *module = append(&end, frames->module);

        stack->frames[stack->depth] =
            (struct frame){module, append(&end, frames->build_id), frames->offset};
    }
    return stack;
}

char *saved_stack_describe(const struct saved_stack *stack)
{
    return stack ? own_frame_describe(stack->frames, stack->depth, "") : NULL;
}
