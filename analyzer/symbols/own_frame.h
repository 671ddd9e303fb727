/* Picks the frame of a stack that tells the app's owner most, and puts it in words. */
#ifndef KWATCH_SYMBOLS_OWN_FRAME_H
#define KWATCH_SYMBOLS_OWN_FRAME_H

#include <stddef.h>
#include <stdint.h>

/* As in struct trace_stack_frame. */
struct frame {
    const char *module, *build_id;
    uint64_t offset;
};

/* The frames go from the innermost; kernel is the launched one's symbol. The caller frees the text,
 * which is NULL if the stack is all of runtimes. */
char *own_frame_describe(const struct frame *frames, size_t count, const char *kernel);

#endif
