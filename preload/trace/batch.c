#include "preload/trace/batch.h"

#include <stdlib.h>
#include <string.h>

/* Returns the rows with room for `needed` of them, or NULL. */
static void *with_room(void *rows, size_t *capacity, size_t needed, size_t row_size)
{
    if (needed <= *capacity)
        return rows;
    size_t wanted = needed > *capacity * 2 ? needed : *capacity * 2;
    rows = reallocarray(rows, wanted, row_size);
    if (rows)
        *capacity = wanted;
    return rows;
}

#define X(type, member)                                                                      \
    bool trace_batch_add_##member(struct trace_batch *batch, const type *rows, size_t count) \
    {                                                                                        \
        if (!count)                                                                          \
            return true;                                                                     \
        void *grown = with_room(batch->member.rows, &batch->member.capacity,                 \
                                batch->member.count + count, sizeof *rows);                  \
        if (!grown)                                                                          \
            return false;                                                                    \
        batch->member.rows = grown;                                                          \
        memcpy(batch->member.rows + batch->member.count, rows, count * sizeof *rows);        \
        batch->member.count += count;                                                        \
        return true;                                                                         \
    }
TRACE_TABLES(X)
#undef X

bool trace_batch_reserve_launches(struct trace_batch *batch, size_t count)
{
    void *grown = with_room(batch->launches.rows, &batch->launches.capacity,
                            batch->launches.count + count, sizeof *batch->launches.rows);
    if (grown)
        batch->launches.rows = grown;
    return grown || !count;
}

bool trace_batch_is_empty(const struct trace_batch *batch)
{
    size_t rows = 0;
#define X(type, member) rows += batch->member.count;
    TRACE_TABLES(X)
#undef X
    return rows == 0;
}

void trace_batch_clear(struct trace_batch *batch)
{
#define X(type, member) batch->member.count = 0;
    TRACE_TABLES(X)
#undef X
}

void trace_batch_free(struct trace_batch *batch)
{
#define X(type, member) free(batch->member.rows);
    TRACE_TABLES(X)
#undef X
    *batch = (struct trace_batch){0};
}
