/* Finds the launch that a stack was taken at, where a kernel's name does not tell: for a copy or a
 * fill, and for a launch that goes to the legacy default stream from another. */
#ifndef KWATCH_SYMBOLS_STACK_MATCHER_H
#define KWATCH_SYMBOLS_STACK_MATCHER_H

#include "analyzer/symbols/blame.h"

/* All zeros is a new one. A stack can be in the batch before or after its launch. */
struct stack_matcher {
    struct trace_batch last; /* its stacks, and such launches */
    struct blame *stacks;    /* of that batch */
};

typedef void stack_match(void *context, const struct trace_stack_frame *rows, size_t depth,
                         const struct trace_launch *launch);

void stack_matcher_add(struct stack_matcher *matcher, const struct trace_batch *batch,
                       const struct trace_catalog *catalog, stack_match *found, void *context);
void stack_matcher_free(struct stack_matcher *matcher);

#endif
