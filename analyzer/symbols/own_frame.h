/* Puts a stack in words: the frame that tells the app's owner most, or all that tell anything. */
#ifndef KWATCH_SYMBOLS_OWN_FRAME_H
#define KWATCH_SYMBOLS_OWN_FRAME_H

#include "analyzer/base/memory.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The recorder keeps fewer; a longer stack loses its outer frames. */
#define MOST_STACK_FRAMES 128

/* As in struct trace_stack_frame. */
struct frame {
    const char *module, *build_id;
    uint64_t offset;
};

/* The frames go from the innermost; kernel is the launched one's symbol. The caller frees the text,
 * which is NULL if the stack is all of runtimes. */
char *own_frame_describe(const struct frame *frames, size_t count, const char *kernel);

struct stack_line {
    char *text;
    bool is_own; /* the app's, and not a library's */
};

struct stack_lines {
    LIST(struct stack_line) list; /* from the innermost */
};

/* Leaves out the frames of runtimes. A library's native frames give one line, with its name. */
struct stack_lines stack_lines_of(const struct frame *frames, size_t count, const char *kernel);
void stack_lines_free(struct stack_lines *lines);

#endif
