#include "preload/callsite/stack.h"

#include <string.h>

static const char *copy_text(struct stack *stack, const char *text)
{
    size_t size = strlen(text) + 1;

    if (size > sizeof stack->text - stack->text_used)
        return NULL;
    stack->text_used += size;
    return memcpy(stack->text + stack->text_used - size, text, size);
}

bool stack_add(struct stack *stack, struct stack_frame frame)
{
    size_t same = stack->depth;

    if (stack->depth == sizeof stack->frames / sizeof *stack->frames)
        return false;
    while (same && strcmp(stack->frames[same - 1].module, frame.module) != 0)
        same--;
    frame.module = same ? stack->frames[same - 1].module : copy_text(stack, frame.module);
    frame.build_id = same ? stack->frames[same - 1].build_id : copy_text(stack, frame.build_id);
    if (!frame.module || !frame.build_id)
        return false;
    stack->frames[stack->depth++] = frame;
    return true;
}
