/* The content of a frame, before compression: tables of columns of unsigned numbers.
 *
 * A column is stored as planes: the lowest byte of every row, then the next byte of every row, and
 * so on for as many as its largest number needs. Bytes of one plane are alike, and compress well.
 */
#ifndef KWATCH_TRACE_COLUMNS_H
#define KWATCH_TRACE_COLUMNS_H

#include "preload/trace/buffer.h"

#include <stdbool.h>
#include <stdint.h>

/* Small numbers of either sign become small unsigned ones. */
static inline uint64_t trace_zigzag(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

static inline uint64_t trace_unzigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

/* More long planes than this share their blocks, which costs only a little size. */
#define TRACE_MAX_BLOCK_ENDS 64

struct trace_content {
    struct trace_buffer bytes;
    size_t size;
    bool failed; /* memory ran out or the frame is too large; additions do nothing from then on */
    size_t block_ends[TRACE_MAX_BLOCK_ENDS]; /* where new statistics pay for themselves */
    size_t block_end_count;
};

void trace_content_clear(struct trace_content *content);
void trace_content_add_table(struct trace_content *content, unsigned id, size_t rows,
                             unsigned columns);
void trace_content_add_column(struct trace_content *content, const uint64_t *values, size_t rows);

/* Adds a column of one plane, for the caller to fill. NULL after a failure. */
uint8_t *trace_content_add_plane(struct trace_content *content, size_t rows);

/* Columns past these come from a later writer, and are skipped. */
#define TRACE_MAX_KNOWN_COLUMNS 24

struct trace_column {
    const uint8_t *planes;
    unsigned width;
};

struct trace_table {
    unsigned id;
    size_t rows;
    unsigned column_count;
    struct trace_column columns[TRACE_MAX_KNOWN_COLUMNS];
};

/* Advances the cursor past one table. False if the bytes are not one. */
bool trace_table_parse(struct trace_table *table, const uint8_t **cursor, const uint8_t *end);

/* A column that the table lacks holds zeros. */
void trace_table_read(const struct trace_table *table, unsigned column, size_t first_row,
                      size_t count, uint64_t *values);

#endif
