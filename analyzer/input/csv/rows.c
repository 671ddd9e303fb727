#include "analyzer/input/csv/rows.h"

#include "analyzer/input/chunks.h"
#include "preload/trace/buffer.h"

#include <csv.h>
#include <string.h>

#define CELL_GROWTH_BYTES 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct splitter {
    struct csv_parser parser;
    struct csv_syntax syntax;
    csv_row_taker *take;
    void *context;
    bool started, stopped;
    const char *problem; /* why it stopped, unless the taker asked for that */
    int last_end;        /* the character that ended the row before */
    bool has_content;
    bool is_between_rows; /* after a line feed that has ended one */
    struct csv_row row;
    struct trace_buffer text; /* the row's cells, one after another */
    size_t used;
};

static void stop(struct splitter *splitter, const char *problem)
{
    if (!splitter->stopped)
        splitter->problem = problem;
    splitter->stopped = true;
}

/* libcsv trims only spaces that are outside quotes. */
static struct csv_cell trimmed(const char *text, size_t length)
{
    for (size_t size; length && (size = csv_space_length(text)); length -= size)
        text += size;
    while (length &&
           (text[length - 1] == ' ' || (length > 1 && csv_space_length(text + length - 2) == 2)))
        length -= text[length - 1] == ' ' ? 1 : 2;
    return (struct csv_cell){text, length};
}

/* libcsv has just written it byte by byte, and the wide reads of memcpy() would wait for those. */
static void copy_cell(char *to, struct csv_cell cell)
{
    const size_t longest_by_bytes = 16;

    if (cell.length > longest_by_bytes)
        memcpy(to, cell.text, cell.length);
    else
        for (size_t i = 0; i < cell.length; i++)
            to[i] = cell.text[i];
}

static void end_cell(void *bytes, size_t size, void *context)
{
    struct splitter *splitter = context;
    struct csv_row *row = &splitter->row;
    struct csv_cell cell = trimmed(bytes, size);
    size_t length = cell.length, mark = 0;

    if (splitter->syntax.separator == ' ') {
        /* The mark of a comment, as in "# time power", is no column. */
        bool follows_mark = row->count == 1 && !strcmp(splitter->text.data, "#");

        if (!length)
            return;
        if (follows_mark) {
            row->count = 0;
            splitter->used = mark = 1;
        }
    }
    if (row->count == CSV_MAX_CELLS) {
        stop(splitter, "has more cells than the limit of 1024");
    } else if (splitter->used + length >= CSV_MAX_ROW_BYTES) {
        stop(splitter, "is longer than the limit of 16 MiB");
    } else {
        size_t needed = splitter->used + length + 1;
        char *cells = needed <= splitter->text.capacity ? splitter->text.data
                                                        : trace_buffer_fit(&splitter->text, needed);

        if (!cells)
            out_of_memory();
        copy_cell(cells + splitter->used, cell);
        cells[splitter->used + length] = '\0';
        row->cells[row->count++].length = mark + length;
        splitter->used += length + 1;
        splitter->has_content |= length > 0;
    }
}

static bool pass_on(const struct splitter *splitter)
{
    const struct csv_syntax *syntax = &splitter->syntax;

    return syntax->rewrite
               ? syntax->rewrite(syntax->context, &splitter->row, splitter->take, splitter->context)
               : splitter->take(splitter->context, &splitter->row);
}

static void end_row(int end, void *context)
{
    struct splitter *splitter = context;
    bool is_rest_of_crlf = end == '\n' && splitter->last_end == '\r' && !splitter->row.count;
    const char *text = splitter->text.data;

    if (splitter->stopped)
        return;
    for (size_t i = 0; i < splitter->row.count; text += splitter->row.cells[i++].length + 1)
        splitter->row.cells[i].text = text;
    splitter->row.is_open = end < 0;
    if (splitter->has_content && !pass_on(splitter))
        stop(splitter, NULL);
    splitter->row.number += !is_rest_of_crlf;
    splitter->last_end = end;
    splitter->is_between_rows = end == '\n';
    splitter->row.count = splitter->used = splitter->has_content = 0;
}

static struct splitter *splitter_new(struct csv_syntax syntax, csv_row_taker *take, void *context)
{
    struct splitter *splitter = xcalloc(1, sizeof *splitter);

    csv_init(&splitter->parser, CSV_APPEND_NULL | CSV_REPALL_NL | CSV_STRICT_FINI);
    csv_set_delim(&splitter->parser, syntax.separator);
    if (syntax.separator == CSV_LINES)
        csv_set_quote(&splitter->parser, '\0');
    splitter->syntax = syntax;
    csv_set_blk_size(&splitter->parser, CELL_GROWTH_BYTES);
    splitter->take = take;
    splitter->context = context;
    splitter->row.number = 1;
    return splitter;
}

static void splitter_free(struct splitter *splitter)
{
    csv_free(&splitter->parser);
    free(splitter->text.data);
    free(splitter);
}

static void split(struct splitter *splitter, const char *bytes, size_t size)
{
    size_t mark = strlen(BYTE_ORDER_MARK);

    if (!splitter->started && size >= mark && !memcmp(bytes, BYTE_ORDER_MARK, mark)) {
        bytes += mark;
        size -= mark;
    }
    splitter->started = true;

    size_t text_size = strnlen(bytes, size);
    if (csv_parse(&splitter->parser, bytes, text_size, end_cell, end_row, splitter) != text_size)
        out_of_memory();
    if (text_size < size)
        stop(splitter, "has a zero byte, so the file is damaged");
    if (csv_get_buffer_size(&splitter->parser) > CSV_MAX_ROW_BYTES)
        stop(splitter, "is longer than the limit of 16 MiB, or has a quote that is never closed");
}

static void split_last_row(struct splitter *splitter)
{
    struct csv_parser *parser = &splitter->parser;

    /* libcsv looks for an open quote only in strict mode, which would refuse 5" in a title. */
    csv_set_opts(parser, csv_get_opts(parser) | CSV_STRICT);
    if (csv_fini(parser, end_cell, end_row, splitter) == 0)
        return;
    if (memchr(parser->entry_buf, '\n', parser->entry_pos) ||
        memchr(parser->entry_buf, '\r', parser->entry_pos))
        stop(splitter, "has a quote that is never closed");
    splitter->row.has_open_quote = true;
    csv_set_opts(parser, csv_get_opts(parser) & ~CSV_STRICT);
    csv_fini(parser, end_cell, end_row, splitter);
}

/* Its last byte goes in alone, to see whether that ends a row. */
static void split_chunk(struct splitter *splitter, const struct chunk *chunk)
{
    split(splitter, chunk->bytes, chunk->size - 1);
    splitter->is_between_rows = false;
    split(splitter, chunk->bytes + chunk->size - 1, 1);
}

static size_t cut_after_line(const char *bytes, size_t size)
{
    const char *end = memrchr(bytes, '\n', size);

    return end ? end + 1 - bytes : 0;
}

/* On a tape this is followed by the lengths of the row's cells, and then by their text. The last
 * has no cells, and the number that the next chunk's first row would have. */
struct taped_row {
    uint32_t number, count;
};

static bool tape_row(void *context, const struct csv_row *row)
{
    const struct csv_cell *last = &row->cells[row->count - 1];
    size_t text_size = last->text + last->length + 1 - row->cells[0].text;
    struct taped_row head = {row->number, row->count};
    char *at = tape_extend(context, sizeof head + row->count * sizeof(uint32_t) + text_size);

    at = mempcpy(at, &head, sizeof head);
    for (size_t i = 0; i < row->count; i++)
        at = mempcpy(at, &(uint32_t){row->cells[i].length}, sizeof(uint32_t));
    memcpy(at, row->cells[0].text, text_size);
    return true;
}

static bool split_ahead(const void *context, struct chunk *chunk)
{
    struct csv_syntax syntax = {.separator = ((const struct splitter *)context)->syntax.separator};
    struct splitter *splitter = splitter_new(syntax, tape_row, &chunk->tape);

    splitter->started = true;
    splitter->row.number = 0;
    split_chunk(splitter, chunk);

    bool is_whole = splitter->is_between_rows && !splitter->stopped;
    struct taped_row last = {.number = splitter->row.number};
    memcpy(tape_extend(&chunk->tape, sizeof last), &last, sizeof last);
    splitter_free(splitter);
    return is_whole;
}

static void replay(struct splitter *splitter, const char *at)
{
    struct csv_row *row = &splitter->row;
    size_t first_number = row->number;

    while (!splitter->stopped) {
        struct taped_row head;

        memcpy(&head, at, sizeof head);
        row->number = first_number + head.number;
        row->count = head.count;
        if (!head.count)
            return;

        const char *lengths = at + sizeof head;
        at = lengths + head.count * sizeof(uint32_t);
        for (size_t i = 0; i < head.count; i++) {
            uint32_t length;

            memcpy(&length, lengths + i * sizeof length, sizeof length);
            row->cells[i] = (struct csv_cell){at, length};
            at += length + 1;
        }
        if (!pass_on(splitter))
            stop(splitter, NULL);
    }
}

static bool take_chunk(void *context, const struct chunk *chunk)
{
    struct splitter *splitter = context;

    if (chunk->has_tape && splitter->is_between_rows)
        replay(splitter, chunk->tape.bytes);
    else
        split_chunk(splitter, chunk);
    return !splitter->stopped;
}

void csv_rows_read(struct importer *importer, struct csv_syntax syntax, csv_row_taker *take,
                   void *context)
{
    static const struct chunk_reader reader = {cut_after_line, split_ahead, take_chunk};
    struct splitter *splitter = splitter_new(syntax, take, context);

    chunks_read(importer, &reader, splitter);
    if (!splitter->stopped && !importer->failed)
        split_last_row(splitter);
    if (splitter->problem)
        importer_fail(importer, "row %zu %s", splitter->row.number, splitter->problem);
    splitter_free(splitter);
}

void csv_rows_preview(const struct input_file *file, struct csv_syntax syntax, csv_row_taker *take,
                      void *context)
{
    struct splitter *splitter = splitter_new(syntax, take, context);
    size_t size;
    const char *head = byte_stream_head(file->bytes, &size);

    split(splitter, head, size);
    if (size < BYTE_STREAM_HEAD_BYTES)
        split_last_row(splitter);
    splitter_free(splitter);
}
