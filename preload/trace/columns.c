#include "preload/trace/columns.h"

#include "preload/trace/limits.h"
#include "preload/trace/little_endian.h"

#include <string.h>

#define TABLE_HEAD_BYTES 6

/* From this length on, a plane saves more by having its own Huffman table than the table takes. */
#define LONG_PLANE_ROWS 512

/* Loops of a fixed length are ones that compilers vectorise at -O2. */
#define STRIDE 16

void trace_content_clear(struct trace_content *content)
{
    *content = (struct trace_content){.bytes = content->bytes};
}

static uint8_t *extend(struct trace_content *content, size_t size)
{
    if (content->failed || size > TRACE_MAX_FRAME_BYTES - content->size ||
        !trace_buffer_fit(&content->bytes, content->size + size)) {
        content->failed = true;
        return NULL;
    }
    content->size += size;
    return (uint8_t *)content->bytes.data + content->size - size;
}

static uint8_t *extend_by_plane(struct trace_content *content, size_t rows)
{
    uint8_t *plane = extend(content, rows);

    if (plane && rows >= LONG_PLANE_ROWS && content->block_end_count < TRACE_MAX_BLOCK_ENDS)
        content->block_ends[content->block_end_count++] = content->size;
    return plane;
}

static void add_width(struct trace_content *content, unsigned width)
{
    uint8_t *at = extend(content, 1);

    if (at)
        *at = width;
}

void trace_content_add_table(struct trace_content *content, unsigned id, size_t rows,
                             unsigned columns)
{
    uint8_t *at = extend(content, TABLE_HEAD_BYTES);

    if (!at)
        return;
    little_endian_put(&at, id, 1);
    little_endian_put(&at, columns, 1);
    little_endian_put(&at, rows, 4);
}

static void fill_plane(uint8_t *restrict plane, const uint64_t *restrict values, size_t rows,
                       unsigned shift)
{
    size_t row = 0;

    for (; row + STRIDE <= rows; row += STRIDE)
        for (size_t i = 0; i < STRIDE; i++)
            plane[row + i] = values[row + i] >> shift;
    for (; row < rows; row++)
        plane[row] = values[row] >> shift;
}

void trace_content_add_column(struct trace_content *content, const uint64_t *values, size_t rows)
{
    uint64_t bits = 0;
    unsigned width = 0;

    for (size_t row = 0; row < rows; row++)
        bits |= values[row];
    for (; bits; bits >>= 8)
        width++;

    add_width(content, width);
    for (unsigned i = 0; i < width; i++) {
        uint8_t *plane = extend_by_plane(content, rows);
        if (plane)
            fill_plane(plane, values, rows, 8 * i);
    }
}

uint8_t *trace_content_add_plane(struct trace_content *content, size_t rows)
{
    add_width(content, 1);
    return extend_by_plane(content, rows);
}

bool trace_table_parse(struct trace_table *table, const uint8_t **cursor, const uint8_t *end)
{
    if (end - *cursor < TABLE_HEAD_BYTES)
        return false;
    table->id = little_endian_take(cursor, 1);
    table->column_count = little_endian_take(cursor, 1);
    table->rows = little_endian_take(cursor, 4);

    for (unsigned i = 0; i < table->column_count; i++) {
        if (*cursor == end)
            return false;
        unsigned width = little_endian_take(cursor, 1);
        if (width > sizeof(uint64_t) || width * table->rows > (size_t)(end - *cursor))
            return false;
        if (i < TRACE_MAX_KNOWN_COLUMNS)
            table->columns[i] = (struct trace_column){*cursor, width};
        *cursor += width * table->rows;
    }
    return true;
}

static void merge_plane(uint64_t *restrict values, const uint8_t *restrict plane, size_t rows,
                        unsigned shift)
{
    static const uint8_t zeros[STRIDE];
    size_t row = 0;

    for (; row + STRIDE <= rows; row += STRIDE)
        if (memcmp(plane + row, zeros, STRIDE) != 0) /* upper planes hold only the outliers */
            for (size_t i = 0; i < STRIDE; i++)
                values[row + i] |= (uint64_t)plane[row + i] << shift;
    for (; row < rows; row++)
        values[row] |= (uint64_t)plane[row] << shift;
}

void trace_table_read(const struct trace_table *table, unsigned column, size_t first_row,
                      size_t count, uint64_t *values)
{
    const struct trace_column *stored = &table->columns[column];

    memset(values, 0, count * sizeof *values);
    for (unsigned i = 0; column < table->column_count && i < stored->width; i++)
        merge_plane(values, stored->planes + i * table->rows + first_row, count, 8 * i);
}
