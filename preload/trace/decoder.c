#include "preload/trace/decoder.h"

#include "preload/trace/columns.h"
#include "preload/trace/limits.h"
#include "preload/trace/predictor.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

/* Launches are rebuilt this many at a time, so that their columns stay in the first-level cache. */
#define CHUNK_ROWS 256

#define ZSTD_DESCRIPTOR_OFFSET 4
#define ZSTD_HAS_CHECKSUM 4

struct trace_decoder {
    ZSTD_DCtx *zstd;
    struct trace_marker marker;
    struct trace_catalog *catalog;
    enum trace_decoding failure;
    struct trace_table tables[TRACE_TABLE_COUNT]; /* an absent one has no rows */
    struct trace_buffer content, values, rows;
    struct trace_buffer string_ids, shape_ids, lane_ids; /* the catalog's, by the frame's */
    struct trace_predictor predictor;
};

struct trace_decoder *trace_decoder_new(void)
{
    struct trace_decoder *decoder = calloc(1, sizeof *decoder);

    if (decoder)
        decoder->zstd = ZSTD_createDCtx();
    if (decoder && decoder->zstd)
        return decoder;
    free(decoder);
    return NULL;
}

void trace_decoder_free(struct trace_decoder *decoder)
{
    if (!decoder)
        return;
    ZSTD_freeDCtx(decoder->zstd);
    free(decoder->content.data);
    free(decoder->values.data);
    free(decoder->rows.data);
    free(decoder->string_ids.data);
    free(decoder->shape_ids.data);
    free(decoder->lane_ids.data);
    free(decoder->predictor.memory.data);
    free(decoder);
}

static bool fail(struct trace_decoder *decoder, enum trace_decoding failure)
{
    decoder->failure = failure;
    return false;
}

static bool decompress(struct trace_decoder *decoder, const uint8_t *frame, size_t frame_bytes,
                       size_t *size)
{
    unsigned long long stated = ZSTD_getFrameContentSize(frame, frame_bytes);

    /* An unknown size and an error are huge numbers too. */
    if (stated > TRACE_MAX_FRAME_BYTES || !(frame[ZSTD_DESCRIPTOR_OFFSET] & ZSTD_HAS_CHECKSUM))
        return fail(decoder, TRACE_DAMAGED);
    if (!trace_buffer_fit(&decoder->content, stated))
        return fail(decoder, TRACE_OUT_OF_MEMORY);
    *size = ZSTD_decompressDCtx(decoder->zstd, decoder->content.data, stated, frame, frame_bytes);
    return *size == stated || fail(decoder, TRACE_DAMAGED);
}

static bool keep_table(struct trace_decoder *decoder, const struct trace_table *table)
{
    size_t max_rows = TRACE_MAX_FRAME_ROWS;
    unsigned columns = trace_schemas[table->id].field_count - trace_schemas[table->id].later_count;

    switch (table->id) {
    case TRACE_TABLE_launches:
        max_rows = TRACE_MAX_FRAME_LAUNCHES;
        columns = TRACE_LAUNCH_COLUMNS;
        break;
    case TRACE_TABLE_text:
        max_rows = TRACE_MAX_FRAME_BYTES;
        break;
    }
    if (table->rows > max_rows)
        return fail(decoder, TRACE_FRAME_TOO_LARGE);
    if (!table->column_count || table->column_count < columns || decoder->tables[table->id].rows)
        return fail(decoder, TRACE_DAMAGED);
    decoder->tables[table->id] = *table;
    return true;
}

static bool find_tables(struct trace_decoder *decoder, size_t size)
{
    const uint8_t *at = decoder->content.data, *end = at + size;

    memset(decoder->tables, 0, sizeof decoder->tables);
    while (at < end) {
        struct trace_table table;
        if (!trace_table_parse(&table, &at, end))
            return fail(decoder, TRACE_DAMAGED);
        if (table.id < TRACE_TABLE_COUNT && !keep_table(decoder, &table))
            return false;
    }
    return true;
}

static bool check_lengths(struct trace_decoder *decoder, const uint64_t *lengths, size_t count,
                          size_t text_bytes)
{
    for (size_t i = 0; i < count; text_bytes -= lengths[i++]) {
        if (lengths[i] > text_bytes)
            return fail(decoder, TRACE_DAMAGED);
        if (lengths[i] > TRACE_MAX_STRING_BYTES)
            return fail(decoder, TRACE_STRING_TOO_LONG);
    }
    return true;
}

static bool read_strings(struct trace_decoder *decoder)
{
    const struct trace_table *table = &decoder->tables[TRACE_TABLE_string_lengths];
    const struct trace_table *text = &decoder->tables[TRACE_TABLE_text];
    uint64_t *lengths = trace_buffer_fit(&decoder->values, table->rows * sizeof *lengths);
    uint32_t *ids = trace_buffer_fit(&decoder->string_ids, (table->rows + 1) * sizeof *ids);

    if (!lengths || !ids)
        return fail(decoder, TRACE_OUT_OF_MEMORY);
    if (table->rows && text->columns[0].width != 1)
        return fail(decoder, TRACE_DAMAGED);

    trace_table_read(table, 0, 0, table->rows, lengths);
    if (!check_lengths(decoder, lengths, table->rows, text->rows))
        return false;

    const char *string = (const char *)text->columns[0].planes, *coming = string;
    ids[0] = 0;
    for (size_t i = 0, ahead = 0; i < table->rows; string += lengths[i++]) {
        for (; ahead < table->rows && ahead < i + TRACE_CATALOG_LOOK_AHEAD;
             coming += lengths[ahead++])
            trace_catalog_expect_string(decoder->catalog, coming, lengths[ahead]);
        ids[i + 1] =
            trace_catalog_add_string(decoder->catalog, string, strnlen(string, lengths[i]));
        if (ids[i + 1] == TRACE_NO_ID)
            return fail(decoder, TRACE_CATALOG_FULL);
    }
    return true;
}

/* Leaves the table's records in decoder->rows, with the catalog's ids for strings. */
static bool read_rows(struct trace_decoder *decoder, enum trace_table_id id)
{
    const struct trace_schema *schema = &trace_schemas[id];
    const struct trace_table *table = &decoder->tables[id];
    const uint32_t *string_ids = decoder->string_ids.data;
    size_t last_string = decoder->tables[TRACE_TABLE_string_lengths].rows;
    char *rows = trace_buffer_fit(&decoder->rows, table->rows * schema->row_size);
    uint64_t *values = trace_buffer_fit(&decoder->values, table->rows * sizeof *values);

    if (!rows || !values)
        return fail(decoder, TRACE_OUT_OF_MEMORY);
    for (unsigned i = 0; i < schema->field_count; i++) {
        struct trace_field field = schema->fields[i];
        bool is_string = field.type == TRACE_FIELD_STRING;
        uint64_t value = 0;
        trace_table_read(table, i, 0, table->rows, values);
        for (size_t row = 0; row < table->rows; row++) {
            value += trace_unzigzag(values[row]);
            if (is_string && value > last_string)
                return fail(decoder, TRACE_DAMAGED);
            trace_field_set(&field, rows + row * schema->row_size,
                            is_string ? string_ids[value] : value);
        }
    }
    return true;
}

static void expect_definition(const struct trace_decoder *decoder, enum trace_table_id id,
                              size_t index)
{
    const void *row = (char *)decoder->rows.data + index * trace_schemas[id].row_size;

    if (id == TRACE_TABLE_shapes)
        trace_catalog_expect_shape(decoder->catalog, row);
    else
        trace_catalog_expect_lane(decoder->catalog, row);
}

/* Adds the shapes or the lanes to the catalog. */
static bool read_definitions(struct trace_decoder *decoder, enum trace_table_id id,
                             struct trace_buffer *id_buffer)
{
    const struct trace_schema *schema = &trace_schemas[id];
    size_t count = decoder->tables[id].rows;
    uint32_t *ids = trace_buffer_fit(id_buffer, count * sizeof *ids);

    if (!ids)
        return fail(decoder, TRACE_OUT_OF_MEMORY);
    if (!read_rows(decoder, id))
        return false;
    for (size_t i = 0; i < count; i++) {
        const void *row = (char *)decoder->rows.data + i * schema->row_size;
        if (!trace_schema_allows(schema, row))
            return fail(decoder, TRACE_DAMAGED);
        if (i + TRACE_CATALOG_LOOK_AHEAD < count)
            expect_definition(decoder, id, i + TRACE_CATALOG_LOOK_AHEAD);
        ids[i] = id == TRACE_TABLE_shapes ? trace_catalog_add_shape(decoder->catalog, row)
                                          : trace_catalog_add_lane(decoder->catalog, row);
        if (ids[i] == TRACE_NO_ID)
            return fail(decoder, TRACE_CATALOG_FULL);
    }
    return true;
}

/* Leaves the sites in decoder->rows. */
static bool read_sites(struct trace_decoder *decoder)
{
    if (!read_rows(decoder, TRACE_TABLE_sites))
        return false;

    const struct trace_site *sites = decoder->rows.data;
    size_t count = decoder->tables[TRACE_TABLE_sites].rows;
    for (const struct trace_site *site = sites; site < sites + count; site++)
        if (site->shape >= decoder->tables[TRACE_TABLE_shapes].rows ||
            site->lane >= decoder->tables[TRACE_TABLE_lanes].rows || site->track >= count)
            return fail(decoder, TRACE_DAMAGED);
    return true;
}

/* With the frame's own ids for shapes and lanes. */
static bool read_launches(struct trace_decoder *decoder, struct trace_batch *batch)
{
    const struct trace_table *table = &decoder->tables[TRACE_TABLE_launches];
    size_t site_count = decoder->tables[TRACE_TABLE_sites].rows;
    uint64_t chunk[TRACE_LAUNCH_COLUMNS][CHUNK_ROWS], *columns[TRACE_LAUNCH_COLUMNS];

    if (!trace_batch_reserve_launches(batch, table->rows) ||
        !trace_predictor_start(&decoder->predictor, decoder->rows.data, site_count,
                               decoder->marker.from_ns))
        return fail(decoder, TRACE_OUT_OF_MEMORY);

    for (size_t first = 0; first < table->rows; first += CHUNK_ROWS) {
        size_t count = table->rows - first < CHUNK_ROWS ? table->rows - first : CHUNK_ROWS;
        for (unsigned i = 0; i < TRACE_LAUNCH_COLUMNS; i++) {
            columns[i] = chunk[i];
            trace_table_read(table, i, first, count, columns[i]);
        }
        for (size_t i = 0; i < count; i++)
            if (chunk[TRACE_COLUMN_SITE][i] >= site_count)
                return fail(decoder, TRACE_DAMAGED);
        trace_predictor_decode(&decoder->predictor, batch->launches.rows + first, count, columns);
    }
    batch->launches.count = table->rows;
    return true;
}

enum trace_decoding trace_decoder_unpack(struct trace_decoder *decoder,
                                         const struct trace_marker *marker, const uint8_t *frame,
                                         struct trace_batch *batch)
{
    size_t size;

    decoder->marker = *marker;
    trace_batch_clear(batch);
    bool done = decompress(decoder, frame, marker->frame_bytes, &size) &&
                find_tables(decoder, size) && read_sites(decoder) && read_launches(decoder, batch);
    return done ? TRACE_DECODED : decoder->failure;
}

static inline bool is_time(int64_t ns)
{
    return (ns >= -TRACE_MAX_TIME_NS && ns <= TRACE_MAX_TIME_NS) || ns == TRACE_UNKNOWN;
}

static inline bool is_possible(const struct trace_launch *launch, const struct trace_lane *lane)
{
    return is_time(launch->call_ns) && is_time(launch->start_ns) &&
           (lane->timer < TRACE_UNTIMED_BUDGET
                ? (uint64_t)launch->duration_ns <= TRACE_MAX_DURATION_NS
                : launch->duration_ns == TRACE_UNKNOWN);
}

static bool resolve_launches(struct trace_decoder *decoder, struct trace_batch *batch)
{
    const uint32_t *shape_ids = decoder->shape_ids.data, *lane_ids = decoder->lane_ids.data;
    const struct trace_lane *lanes = trace_catalog_lanes(decoder->catalog);
    struct trace_launch *rows = batch->launches.rows;
    size_t count = batch->launches.count, kept = 0;

    for (size_t i = 0; i < count; i++) {
        struct trace_launch launch = rows[i];
        launch.shape = shape_ids[launch.shape];
        launch.lane = lane_ids[launch.lane];
        if (is_possible(&launch, &lanes[launch.lane]))
            rows[kept++] = launch;
    }
    batch->launches.count = kept;

    const struct trace_marker *marker = &decoder->marker;
    struct trace_loss loss = {is_time(marker->from_ns) ? marker->from_ns : TRACE_UNKNOWN,
                              is_time(marker->until_ns) ? marker->until_ns : TRACE_UNKNOWN,
                              TRACE_LOSS_DAMAGE, count - kept};
    return kept == count || trace_batch_add_losses(batch, &loss, 1) ||
           fail(decoder, TRACE_OUT_OF_MEMORY);
}

/* Drops the rows that are out of range from decoder->rows. Returns how many are left. */
static size_t keep_allowed(struct trace_decoder *decoder, enum trace_table_id id)
{
    const struct trace_schema *schema = &trace_schemas[id];
    char *rows = decoder->rows.data;
    size_t kept = 0, size = schema->row_size;

    for (size_t i = 0; i < decoder->tables[id].rows; i++)
        if (trace_schema_allows(schema, rows + i * size))
            memmove(rows + kept++ * size, rows + i * size, size);
    return kept;
}

static bool read_side_tables(struct trace_decoder *decoder, struct trace_batch *batch)
{
#define X(type, member)                                                         \
    if (!read_rows(decoder, TRACE_TABLE_##member))                              \
        return false;                                                           \
    if (!trace_batch_add_##member(batch, decoder->rows.data,                    \
                                  keep_allowed(decoder, TRACE_TABLE_##member))) \
        return fail(decoder, TRACE_OUT_OF_MEMORY);
    TRACE_SIDE_TABLES(X)
#undef X
    return true;
}

enum trace_decoding trace_decoder_resolve(struct trace_decoder *decoder,
                                          struct trace_catalog *catalog, struct trace_batch *batch)
{
    decoder->catalog = catalog;
    bool done = read_strings(decoder) &&
                read_definitions(decoder, TRACE_TABLE_shapes, &decoder->shape_ids) &&
                read_definitions(decoder, TRACE_TABLE_lanes, &decoder->lane_ids) &&
                resolve_launches(decoder, batch) && read_side_tables(decoder, batch);
    return done ? TRACE_DECODED : decoder->failure;
}
