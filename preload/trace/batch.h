/* A batch is the records of a stretch of a run: one frame of a trace, one step of any reader. */
#ifndef KWATCH_TRACE_BATCH_H
#define KWATCH_TRACE_BATCH_H

#include "preload/trace/records.h"

#include <stdbool.h>

/* All zeros is an empty batch. */
struct trace_batch {
#define X(type, member)         \
    struct {                    \
        type *rows;             \
        size_t count, capacity; \
    }(member);
    TRACE_TABLES(X)
#undef X
};

/* trace_batch_add_launches(batch, rows, count) and so on. False when memory runs out. */
#define X(type, member) \
    bool trace_batch_add_##member(struct trace_batch *batch, const type *rows, size_t count);
TRACE_TABLES(X)
#undef X

/* Makes room for that many more launches, to be written in place. False when memory runs out. */
bool trace_batch_reserve_launches(struct trace_batch *batch, size_t count);

bool trace_batch_is_empty(const struct trace_batch *batch);

/* Empties the batch and keeps its memory. */
void trace_batch_clear(struct trace_batch *batch);
void trace_batch_free(struct trace_batch *batch);

#endif
