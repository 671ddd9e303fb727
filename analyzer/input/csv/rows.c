#include "analyzer/input/csv/rows.h"

#include "analyzer/input/chunks.h"
#include "analyzer/input/csv/taped_cells.h"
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
    struct tape *new_tail; /* gets the row's cells from tail_cell on, if the row ends now */
    size_t tail_cell;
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

/* Where the text of further cells goes. NULL if the row cannot have them. */
static inline char *room_for(struct splitter *splitter, size_t cells, size_t bytes)
{
    size_t needed = splitter->used + bytes;

    if (splitter->row.count + cells > CSV_MAX_CELLS) {
        stop(splitter, "has more cells than the limit of 1024");
        return NULL;
    }
    if (needed > CSV_MAX_ROW_BYTES) {
        stop(splitter, "is longer than the limit of 16 MiB");
        return NULL;
    }
    if (needed > splitter->text.capacity && !trace_buffer_fit(&splitter->text, needed))
        out_of_memory();
    splitter->used = needed;
    return (char *)splitter->text.data + needed - bytes;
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

    char *text = room_for(splitter, 1, length + 1);
    if (!text)
        return;
    copy_cell(text, cell);
    text[length] = '\0';
    row->cells[row->count++].length = mark + length;
    splitter->has_content |= length > 0;
}

static void add_taped_cells(struct splitter *splitter, const char *at)
{
    struct taped_cells head = cells_head(at);
    char *text = room_for(splitter, head.count, head.text_size);

    if (!text)
        return;
    at = cells_untape(at, splitter->row.cells + splitter->row.count);
    memcpy(text, at - head.text_size, head.text_size);
    splitter->row.count += head.count;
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
    if (splitter->new_tail)
        cells_tape(splitter->new_tail, &splitter->row, splitter->tail_cell);
    splitter->new_tail = NULL;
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

/* The last byte goes in alone, to see whether it ends a row. */
static void split_text(struct splitter *splitter, const char *text, const char *end)
{
    split(splitter, text, end - 1 - text);
    splitter->is_between_rows = false;
    split(splitter, end - 1, 1);
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* A line's tail is what follows the plain numbers that it begins with. Those hold no quote, so the
 * tail of a row begins with a cell. NULL if there is no such number. */
static const char *tail_of(const char *line, char separator)
{
    const char *tail = NULL;

    for (const char *at = line; is_digit(*at) || (at > line && (*at == separator || *at == '.'));
         at++)
        tail = *at == separator ? at + 1 : tail;
    return tail;
}

/* Of a line that ends with a line feed. libcsv is spared the tails that it has split before. */
static void split_line(struct splitter *splitter, struct memo *tails, const char *line,
                       const char *end)
{
    const char *tail = splitter->is_between_rows ? tail_of(line, splitter->syntax.separator) : NULL;
    const char *ending = end - (tail && end[-2] == '\r' ? 2 : 1);
    struct tape *cells = tail ? memo_find(tails, tail, ending - tail) : NULL;
    size_t number = splitter->row.number;

    if (!cells) {
        split_text(splitter, line, end);
        return;
    }
    split(splitter, line, tail - line);
    if (cells->size) {
        add_taped_cells(splitter, cells->bytes);
        csv_parse(&splitter->parser, ending, end - ending, NULL, end_row, splitter);
        return;
    }
    splitter->tail_cell = splitter->row.count;
    split(splitter, tail, ending - tail);
    splitter->new_tail = splitter->row.number == number ? cells : NULL;
    split_text(splitter, ending, end);
    splitter->new_tail = NULL;
}

static void split_chunk(struct splitter *splitter, struct chunk *chunk)
{
    const char *text = chunk->bytes, *end = text + chunk->size, *feed;

    while (!memo_rests(&chunk->memo, end - text) && (feed = memchr(text, '\n', end - text))) {
        split_line(splitter, &chunk->memo, text, feed + 1);
        text = feed + 1;
    }
    if (text < end)
        split_text(splitter, text, end);
}

static size_t cut_after_line(const char *bytes, size_t size)
{
    const char *end = memrchr(bytes, '\n', size);

    return end ? end + 1 - bytes : 0;
}

static bool tape_row(void *context, const struct csv_row *row)
{
    cells_tape(context, row, 0);
    return true;
}

/* The tape ends with a row of no cells, whose number is that of the next chunk's first row. */
static bool split_ahead(const void *context, struct chunk *chunk)
{
    struct csv_syntax syntax = {.separator = ((const struct splitter *)context)->syntax.separator};
    struct splitter *splitter = splitter_new(syntax, tape_row, &chunk->tape);

    splitter->started = splitter->is_between_rows = true;
    splitter->row.number = 0;
    split_chunk(splitter, chunk);

    bool is_whole = splitter->is_between_rows && !splitter->stopped;
    cells_tape(&chunk->tape, &splitter->row, splitter->row.count);
    splitter_free(splitter);
    return is_whole;
}

static void replay(struct splitter *splitter, const char *at)
{
    struct csv_row *row = &splitter->row;
    size_t first_number = row->number;

    while (!splitter->stopped) {
        struct taped_cells head = cells_head(at);

        row->number = first_number + head.number;
        row->count = head.count;
        if (!head.count)
            return;
        at = cells_untape(at, row->cells);
        if (!pass_on(splitter))
            stop(splitter, NULL);
    }
}

static bool take_chunk(void *context, struct chunk *chunk)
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
