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

bool stack_equals(const struct stack *one, const struct stack *other)
{
    if (one->depth != other->depth)
        return false;
    for (size_t i = 0; i < one->depth; i++)
        if (one->frames[i].offset != other->frames[i].offset ||
            strcmp(one->frames[i].module, other->frames[i].module) != 0)
            return false;
    return true;
}

uint32_t stack_add_text(struct trace_catalog *catalog, const char *text)
{
    uint32_t id = trace_catalog_add_string(catalog, text, strlen(text));

    return id == TRACE_NO_ID ? 0 : id;
}

void stack_write(const struct stack *stack, struct trace_stack_frame row, struct trace_batch *batch,
                 struct trace_catalog *catalog)
{
    for (row.depth = 0; row.depth < (int64_t)stack->depth; row.depth++) {
        const struct stack_frame *frame = &stack->frames[row.depth];

        row.module = stack_add_text(catalog, frame->module);
        row.build_id = stack_add_text(catalog, frame->build_id);
        row.offset = (int64_t)frame->offset;
        if (!trace_batch_add_stack_frames(batch, &row, 1))
            return;
    }
}
