#include "analyzer/output/csv.h"

#include "analyzer/input/csv/columns.h"
#include "analyzer/input/csv/names.h"
#include "analyzer/input/csv/records.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define LONGEST_CELL 21 /* of those that hold no name: a 64-bit integer and its comma */

struct writer {
    FILE *out;
    const char *path;
    struct trace_catalog *catalog;
    bool has_column[COLUMN_COUNT];
    LIST(char *) names; /* as cells, by string id; NULL until needed */

    /* A row is written only when the next launch arrives, so the last can take the last records. */
    struct trace_launch held;
    bool is_holding;

    /* The held row's records. */
    struct json *records; /* NULL while there are none */
    FILE *records_stream;
    char *records_text;
    size_t records_size;
};

static bool survey_batch(void *context, const struct trace_batch *batch, struct error *error)
{
    struct writer *writer = context;
    struct trace_batch others = *batch;

    (void)error;
    others.launches.count = 0;
    writer->has_column[COLUMN_RECORDS] |= !trace_batch_is_empty(&others);
    return true;
}

static void survey_attributes(struct writer *writer, const struct csv_attributes *row)
{
    bool *has = writer->has_column;

#define X(column, member) has[column] |= row->member != 0;
    CSV_PLAIN_COLUMNS(X)
    X(COLUMN_KIND, shape.kind)
    X(COLUMN_BYTES, shape.bytes)
    X(COLUMN_CODE_HASH, shape.code.hash)
    X(COLUMN_OPTIONS_HASH, shape.code.options_hash)
    X(COLUMN_DEVICE, lane.device)
    X(COLUMN_THREAD, lane.thread)
    X(COLUMN_RANGE, lane.range)
    X(COLUMN_TIMER, lane.timer)
#undef X
}

static bool choose_columns(struct writer *writer, const struct recording *recording,
                           struct error *error)
{
    const struct trace_catalog *catalog = writer->catalog;

    if (!input_read(recording, writer->catalog, (struct input_sink){survey_batch, writer}, error))
        return false;
    for (int column = 0; column < COLUMNS_ALWAYS_WRITTEN; column++)
        writer->has_column[column] = true;
    for (uint32_t id = 0; id < trace_catalog_shape_count(catalog); id++)
        survey_attributes(writer,
                          &(struct csv_attributes){.shape = trace_catalog_shapes(catalog)[id]});
    for (uint32_t id = 0; id < trace_catalog_lane_count(catalog); id++)
        survey_attributes(writer,
                          &(struct csv_attributes){.lane = trace_catalog_lanes(catalog)[id]});
    return true;
}

static void write_header(const struct writer *writer)
{
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (writer->has_column[column])
            fprintf(writer->out, "%s%s", column ? "," : "", csv_launch_schema.columns[column].name);
    fputc('\n', writer->out);
}

static char *name_cell(const char *name)
{
    char *text = csv_name_protect(name);
    size_t length = strlen(text);

    /* Spreadsheets split at semicolons too. */
    if (!strpbrk(text, ",;\" "))
        return text;

    size_t size = csv_write(NULL, 0, text, length);
    char *quoted = xcalloc(size + 1, 1);
    csv_write(quoted, size, text, length);
    free(text);
    return quoted;
}

/* Sends the cells in `line` ahead of the name, which can be of any length, and starts it anew. */
static char *put_name(struct writer *writer, char *line, const char *at, uint32_t name)
{
    while (writer->names.count <= name)
        *LIST_ADD(&writer->names) = NULL;
    if (!writer->names.items[name])
        writer->names.items[name] = name_cell(trace_catalog_string(writer->catalog, name));
    fwrite_unlocked(line, 1, at - line, writer->out);
    fputs_unlocked(writer->names.items[name], writer->out);
    return line;
}

/* printf() would take most of the time. */
static char *put_count(char *at, uint64_t count)
{
    char digits[LONGEST_CELL], *end = digits + sizeof digits, *first = end;

    do {
        *--first = '0' + count % 10;
        count /= 10;
    } while (count);
    while (first < end)
        *at++ = *first++;
    return at;
}

static char *put_time(char *at, int64_t ns)
{
    if (ns == TRACE_UNKNOWN)
        return at;
    if (ns < 0)
        *at++ = '-';
    return put_count(at, llabs(ns));
}

static char *put_hash(char *at, uint64_t hash)
{
    at = stpcpy(at, CSV_HASH_PREFIX);
    for (int shift = 60; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[hash >> shift & 0xf];
    return at;
}

static char *put_cell(struct writer *writer, char *line, char *at, const struct csv_attributes *row,
                      int column)
{
    switch (column) {
#define X(column, member) \
    case column:          \
        return put_count(at, row->member);
        CSV_PLAIN_COLUMNS(X)
        X(COLUMN_BYTES, shape.bytes)
        X(COLUMN_DEVICE, lane.device)
        X(COLUMN_STREAM, lane.stream)
        X(COLUMN_THREAD, lane.thread)
#undef X
    case COLUMN_CALL:
        return put_time(at, writer->held.call_ns);
    case COLUMN_START:
        return put_time(at, writer->held.start_ns);
    case COLUMN_DURATION:
        return put_time(at, writer->held.duration_ns);
    case COLUMN_KERNEL:
        return put_name(writer, line, at, row->shape.name);
    case COLUMN_RANGE:
        return put_name(writer, line, at, row->lane.range);
    case COLUMN_KIND:
        return stpcpy(at, csv_kind_names[row->shape.kind]);
    case COLUMN_TIMER:
        return stpcpy(at, csv_timer_names[row->lane.timer]);
    case COLUMN_CODE_HASH:
        return put_hash(at, row->shape.code.hash);
    case COLUMN_OPTIONS_HASH:
        return put_hash(at, row->shape.code.options_hash);
    default:
        return at;
    }
}

static void write_records(struct writer *writer)
{
    json_end_array(writer->records);
    json_free(writer->records);
    writer->records = NULL;
    if (fflush(writer->records_stream) != 0)
        out_of_memory();
    csv_fwrite(writer->out, writer->records_text, writer->records_size);
    rewind(writer->records_stream);
}

/* With no launch held, it has only records. */
static void write_row(struct writer *writer)
{
    char line[COLUMN_COUNT * LONGEST_CELL], *at = line;
    struct csv_attributes row = {0};

    if (writer->is_holding) {
        row.shape = trace_catalog_shapes(writer->catalog)[writer->held.shape];
        row.lane = trace_catalog_lanes(writer->catalog)[writer->held.lane];
    }
    for (int column = 0; column <= COLUMN_RECORDS; column++) {
        if (!writer->has_column[column])
            continue;
        if (column)
            *at++ = ',';
        if (writer->is_holding)
            at = put_cell(writer, line, at, &row, column);
    }
    if (writer->has_column[COLUMN_RECORDS] && !writer->records)
        at = stpcpy(at, "[]");
    fwrite_unlocked(line, 1, at - line, writer->out);
    if (writer->records)
        write_records(writer);
    fputc_unlocked('\n', writer->out);
    writer->is_holding = false;
}

/* The launches of a batch that have no row yet. */
struct waiting {
    const struct trace_launch *next;
    size_t count;
};

static void hold_next(struct writer *writer, struct waiting *waiting)
{
    if (waiting->count) {
        writer->held = *waiting->next++;
        writer->is_holding = true;
        waiting->count--;
    }
}

static void add_record(struct writer *writer, struct waiting *waiting, enum trace_table_id table,
                       const void *record)
{
    if (writer->records && ftell(writer->records_stream) >= CSV_FULL_RECORDS_BYTES) {
        write_row(writer);
        hold_next(writer, waiting);
    }
    if (!writer->records) {
        writer->records = json_new(writer->records_stream, JSON_COMPACT);
        json_begin_array(writer->records, NULL);
    }
    csv_records_write(writer->records, writer->catalog, table, record);
}

static bool write_batch(void *context, const struct trace_batch *batch, struct error *error)
{
    struct writer *writer = context;
    struct waiting waiting = {batch->launches.rows, batch->launches.count};

    /* A hole lies before its batch, so its record must be in the row of the first launch. */
    if (writer->is_holding && (waiting.count || batch->losses.count))
        write_row(writer);
    hold_next(writer, &waiting);
    for (size_t i = 0; i < batch->losses.count; i++)
        add_record(writer, &waiting, TRACE_TABLE_losses, &batch->losses.rows[i]);

    struct trace_batch others = *batch;
    others.launches.count = others.losses.count = 0;
#define X(type, member)                              \
    for (size_t i = 0; i < others.member.count; i++) \
        add_record(writer, &waiting, TRACE_TABLE_##member, &others.member.rows[i]);
    TRACE_TABLES(X)
#undef X
    while (waiting.count) {
        write_row(writer);
        hold_next(writer, &waiting);
    }
    return !ferror(writer->out) || error_set(error, "%s: %s", writer->path, strerror(errno));
}

static bool write_csv(const struct recordings *recordings, FILE *file, const char *path,
                      struct error *error)
{
    const struct recording *recording = &recordings->list.items[0];
    struct writer writer = {.out = file, .path = path, .catalog = input_catalog_new()};

    writer.records_stream = open_memstream(&writer.records_text, &writer.records_size);
    if (!writer.records_stream)
        out_of_memory();

    bool done = choose_columns(&writer, recording, error);
    if (done) {
        write_header(&writer);
        done =
            input_read(recording, writer.catalog, (struct input_sink){write_batch, &writer}, error);
    }
    if (writer.is_holding || writer.records)
        write_row(&writer);

    for (size_t i = 0; i < writer.names.count; i++)
        free(writer.names.items[i]);
    free(writer.names.items);
    fclose(writer.records_stream);
    free(writer.records_text);
    trace_catalog_free(writer.catalog);
    return done;
}

const struct output_format csv_output = {.ending = ".csv", .write = write_csv};
