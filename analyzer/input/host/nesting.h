/* Intervals of time that nest on each thread, as the calls of functions do. Says which were open.
 */
#ifndef KWATCH_INPUT_HOST_NESTING_H
#define KWATCH_INPUT_HOST_NESTING_H

#include "analyzer/base/memory.h"

#include <stdint.h>

/* Intervals that lie deeper are taken for parts of the one at this depth. */
#define NESTING_MAX_DEPTH 128

struct thread_interval {
    int64_t start_ns, end_ns;
    uint32_t thread;
};

/* For qsort(), of items that begin with one: by thread, then by start, and the outer first. */
int thread_interval_compare(const void *left, const void *right);

struct nested {
    struct thread_interval when;
    uint32_t text, number; /* the caller's */
    uint32_t outer;        /* how many items before this one it is; 0 if there is none */
};

/* All zeros is an empty one; free(nesting.list.items) ends it. */
struct nesting {
    LIST(struct nested) list;
};

/* Comes after the last addition to the list, and before the first question. */
void nesting_settle(struct nesting *nesting);

/* The innermost that holds all of an interval, or NULL. */
const struct nested *nesting_around(const struct nesting *nesting, struct thread_interval when);

static inline const struct nested *nested_outer(const struct nested *nested)
{
    return nested->outer ? nested - nested->outer : NULL;
}

#endif
