#include "preload/trace/encoder.h"

#include "preload/trace/columns.h"
#include "preload/trace/marker.h"
#include "preload/trace/predictor.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

/* A large frame is mostly noise, which no level compresses better, and a short match found in noise
 * costs more than its bytes do under Huffman coding. In a small one names weigh more, and a search
 * that takes three times as long still takes only a few milliseconds. */
#define SMALL_FRAME_BYTES (128 << 10)
#define SMALL_FRAME_LEVEL 6
#define SMALL_FRAME_MIN_MATCH 6
#define LARGE_FRAME_LEVEL 1
#define LARGE_FRAME_MIN_MATCH 7

/* With more, the order of first use is the cheaper: each site's shape is then simply the next. */
#define MAX_GROUPED_SITES 1024

#define BLOCK_HEAD_BYTES 3

struct trace_encoder {
    ZSTD_CCtx *zstd;
    struct trace_marker marker; /* of the last frame, until the next one starts */
    uint32_t files;
    uint8_t header[TRACE_MARKER_BYTES];

    /* Of the frame at hand. */
    const struct trace_catalog *source;
    struct trace_catalog *own;    /* what the frame uses, under the ids that it has there */
    struct trace_catalog *tracks; /* lanes that differ only in device and stream */
    struct trace_buffer sites, site_index, values, output;
    uint32_t site_count;
    struct trace_predictor predictor;
    struct trace_content content;
};

struct trace_encoder *trace_encoder_new(void)
{
    struct trace_encoder *encoder = calloc(1, sizeof *encoder);

    if (!encoder)
        return NULL;
    encoder->zstd = ZSTD_createCCtx();
    encoder->own = trace_catalog_new();
    encoder->tracks = trace_catalog_new();
    if (!encoder->zstd || !encoder->own || !encoder->tracks) {
        trace_encoder_free(encoder);
        return NULL;
    }
    return encoder;
}

void trace_encoder_free(struct trace_encoder *encoder)
{
    if (!encoder)
        return;
    ZSTD_freeCCtx(encoder->zstd);
    trace_catalog_free(encoder->own);
    trace_catalog_free(encoder->tracks);
    free(encoder->sites.data);
    free(encoder->site_index.data);
    free(encoder->values.data);
    free(encoder->output.data);
    free(encoder->predictor.memory.data);
    free(encoder->content.bytes.data);
    free(encoder);
}

static void start_marker(struct trace_encoder *encoder)
{
    struct trace_marker last = encoder->marker;

    encoder->marker = (struct trace_marker){
        .format = TRACE_FORMAT,
        .part = last.part,
        .frames_before = last.frames_before + (last.frame_bytes != 0),
        .launches_before = last.launches_before + last.launches,
        .from_ns = TRACE_UNKNOWN,
        .until_ns = TRACE_UNKNOWN,
    };
}

struct trace_bytes trace_encoder_header(struct trace_encoder *encoder)
{
    start_marker(encoder);
    encoder->marker.part = encoder->files++;
    trace_marker_write(&encoder->marker, encoder->header);
    return (struct trace_bytes){encoder->header, sizeof encoder->header};
}

void trace_encoder_retract(struct trace_encoder *encoder)
{
    encoder->marker.frame_bytes = 0;
    encoder->marker.launches = 0;
}

/* Passes an id on, and fails the frame if it is none. */
static uint32_t checked(struct trace_encoder *encoder, uint32_t id)
{
    encoder->content.failed |= id == TRACE_NO_ID;
    return id;
}

static uint64_t *scratch_values(struct trace_encoder *encoder, size_t count)
{
    uint64_t *values = trace_buffer_fit(&encoder->values, count * sizeof *values);

    encoder->content.failed |= !values;
    return values;
}

static uint32_t own_string(struct trace_encoder *encoder, uint32_t id)
{
    const char *text = trace_catalog_string(encoder->source, id);
    return checked(encoder, trace_catalog_add_string(encoder->own, text, strlen(text)));
}

/* Stores each field as its difference from the row before. */
static void add_rows(struct trace_encoder *encoder, enum trace_table_id id, const void *rows,
                     size_t count)
{
    const struct trace_schema *schema = &trace_schemas[id];

    encoder->content.failed |= count > TRACE_MAX_FRAME_ROWS;
    uint64_t *values = count && !encoder->content.failed ? scratch_values(encoder, count) : NULL;
    if (!values)
        return;

    trace_content_add_table(&encoder->content, id, count, schema->field_count);
    for (unsigned i = 0; i < schema->field_count; i++) {
        const struct trace_field *field = &schema->fields[i];
        uint64_t last_field = 0, last = 0, value = 0;
        for (size_t row = 0; row < count; row++) {
            uint64_t next = trace_field_get(field, (const char *)rows + row * schema->row_size);
            if (next != last_field)
                value = field->type == TRACE_FIELD_STRING ? own_string(encoder, next) : next;
            values[row] = trace_zigzag(value - last);
            last_field = next;
            last = value;
        }
        trace_content_add_column(&encoder->content, values, count);
    }
}

static uint32_t known_times(const struct trace_launch *launch)
{
    return (launch->call_ns != TRACE_UNKNOWN ? TRACE_KNOWN_CALL : 0) |
           (launch->start_ns != TRACE_UNKNOWN ? TRACE_KNOWN_START : 0) |
           (launch->duration_ns != TRACE_UNKNOWN ? TRACE_KNOWN_DURATION : 0);
}

/* Numbers the sites in the order of their first use. Their ids are still the source's. */
static bool find_sites(struct trace_encoder *encoder, const struct trace_launch *launches,
                       size_t count, uint64_t *site_column)
{
    size_t slots = 2;
    while (slots < 2 * count)
        slots *= 2;
    struct trace_site *sites = trace_buffer_fit(&encoder->sites, count * sizeof *sites);
    uint32_t *index = trace_buffer_fit(&encoder->site_index, slots * sizeof *index);
    if (!sites || !index)
        return false;

    memset(index, 0xff, slots * sizeof *index);
    encoder->site_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct trace_site site = {launches[i].shape, launches[i].lane, 0,
                                  known_times(&launches[i])};
        uint64_t hash = (site.shape | (uint64_t)site.lane << 24) * 0x9e3779b97f4a7c15u;
        size_t slot = hash >> 46 & (slots - 1);
        while (index[slot] != TRACE_NO_ID && memcmp(&sites[index[slot]], &site, sizeof site) != 0)
            slot = (slot + 1) & (slots - 1);
        if (index[slot] == TRACE_NO_ID) {
            index[slot] = encoder->site_count++;
            sites[index[slot]] = site;
        }
        site_column[i] = index[slot];
    }
    return true;
}

static int by_code(const void *left, const void *right)
{
    const struct trace_shape *a = *(const struct trace_shape *const *)left;
    const struct trace_shape *b = *(const struct trace_shape *const *)right;

    if (a->code.hash != b->code.hash)
        return a->code.hash < b->code.hash ? -1 : 1;
    if (a->name != b->name)
        return a->name < b->name ? -1 : 1;
    return (a > b) - (a < b);
}

/* Numbers the shapes so that those of one module are neighbours, and its hash is stored once. */
static void group_shapes(struct trace_encoder *encoder)
{
    const struct trace_shape *shapes = trace_catalog_shapes(encoder->source);
    const struct trace_shape *sorted[MAX_GROUPED_SITES];
    const struct trace_site *sites = encoder->sites.data;

    for (uint32_t i = 0; i < encoder->site_count; i++)
        sorted[i] = &shapes[sites[i].shape];
    qsort(sorted, encoder->site_count, sizeof(const struct trace_shape *), by_code);
    for (uint32_t i = 0; i < encoder->site_count; i++)
        checked(encoder, trace_catalog_add_shape(encoder->own, sorted[i]));
}

/* Gives the sites their tracks, and the frame's own ids for shapes and lanes. */
static void localise_sites(struct trace_encoder *encoder)
{
    const struct trace_shape *shapes = trace_catalog_shapes(encoder->source);
    const struct trace_lane *lanes = trace_catalog_lanes(encoder->source);
    struct trace_site *sites = encoder->sites.data;

    if (encoder->site_count <= MAX_GROUPED_SITES)
        group_shapes(encoder);
    for (struct trace_site *site = sites; site < sites + encoder->site_count; site++) {
        const struct trace_lane *lane = &lanes[site->lane];
        struct trace_lane track = {.device = lane->device, .stream = lane->stream};
        site->track = checked(encoder, trace_catalog_add_lane(encoder->tracks, &track));
        site->lane = checked(encoder, trace_catalog_add_lane(encoder->own, lane));
        site->shape = checked(encoder, trace_catalog_add_shape(encoder->own, &shapes[site->shape]));
    }
}

static void add_launches(struct trace_encoder *encoder, const struct trace_launch *launches,
                         size_t count)
{
    uint64_t *values = scratch_values(encoder, count * TRACE_LAUNCH_COLUMNS);
    if (!values || !find_sites(encoder, launches, count, values) ||
        !trace_predictor_start(&encoder->predictor, encoder->sites.data, encoder->site_count,
                               encoder->marker.from_ns)) {
        encoder->content.failed = true;
        return;
    }
    localise_sites(encoder);
    if (encoder->content.failed)
        return;

    uint64_t *columns[TRACE_LAUNCH_COLUMNS];
    for (unsigned i = 0; i < TRACE_LAUNCH_COLUMNS; i++)
        columns[i] = values + i * count;
    trace_predictor_encode(&encoder->predictor, launches, count, columns);
    trace_content_add_table(&encoder->content, TRACE_TABLE_launches, count, TRACE_LAUNCH_COLUMNS);
    for (unsigned i = 0; i < TRACE_LAUNCH_COLUMNS; i++)
        trace_content_add_column(&encoder->content, columns[i], count);

    const struct trace_catalog *own = encoder->own;
    add_rows(encoder, TRACE_TABLE_sites, encoder->sites.data, encoder->site_count);
    add_rows(encoder, TRACE_TABLE_shapes, trace_catalog_shapes(own),
             trace_catalog_shape_count(own));
    add_rows(encoder, TRACE_TABLE_lanes, trace_catalog_lanes(own), trace_catalog_lane_count(own));
}

/* All but string 0, which every frame has. */
static void add_strings(struct trace_encoder *encoder)
{
    size_t count = trace_catalog_string_count(encoder->own) - 1, total = 0;

    encoder->content.failed |= count > TRACE_MAX_FRAME_ROWS;
    uint64_t *lengths = count ? scratch_values(encoder, count) : NULL;
    if (!lengths)
        return;
    for (size_t i = 0; i < count; i++) {
        lengths[i] = strlen(trace_catalog_string(encoder->own, i + 1));
        total += lengths[i];
    }
    trace_content_add_table(&encoder->content, TRACE_TABLE_string_lengths, count, 1);
    trace_content_add_column(&encoder->content, lengths, count);

    trace_content_add_table(&encoder->content, TRACE_TABLE_text, total, 1);
    uint8_t *text = trace_content_add_plane(&encoder->content, total);
    for (size_t i = 0; text && i < count; i++)
        text = mempcpy(text, trace_catalog_string(encoder->own, i + 1), lengths[i]);
}

/* Notes in the marker what would be missing without this frame. */
static void summarise(struct trace_marker *marker, const struct trace_catalog *catalog,
                      const struct trace_batch *batch)
{
    const struct trace_shape *shapes = trace_catalog_shapes(catalog);
    int64_t from = INT64_MAX, until = TRACE_UNKNOWN;
    uint64_t launches = 0;

    for (size_t i = 0; i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        int64_t first = launch->call_ns != TRACE_UNKNOWN ? launch->call_ns : launch->start_ns;
        int64_t last = launch->start_ns != TRACE_UNKNOWN ? launch->start_ns : launch->call_ns;
        launches += shapes[launch->shape].kind == TRACE_KERNEL;
        if (first == TRACE_UNKNOWN)
            continue;
        if (launch->duration_ns > 0)
            last = (uint64_t)last + launch->duration_ns;
        from = first < from ? first : from;
        until = last > until ? last : until;
    }
    for (size_t i = 0; i < batch->losses.count; i++)
        if (batch->losses.rows[i].launches > 0)
            launches += batch->losses.rows[i].launches;

    marker->launches = launches;
    marker->from_ns = until != TRACE_UNKNOWN ? from : TRACE_UNKNOWN;
    marker->until_ns = until;
}

static void start_zstd_frame(ZSTD_CCtx *zstd, size_t size)
{
    bool is_small = size <= SMALL_FRAME_BYTES;

    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
                           is_small ? SMALL_FRAME_LEVEL : LARGE_FRAME_LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch,
                           is_small ? SMALL_FRAME_MIN_MATCH : LARGE_FRAME_MIN_MATCH);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(zstd, size);
}

/* Returns the size of the zstd frame, which leaves room for the marker before it; or 0. */
static size_t compress(struct trace_encoder *encoder)
{
    const struct trace_content *content = &encoder->content;
    size_t room = ZSTD_compressBound(content->size) + TRACE_MAX_BLOCK_ENDS * BLOCK_HEAD_BYTES;
    uint8_t *bytes = trace_buffer_fit(&encoder->output, TRACE_MARKER_BYTES + room);
    if (!bytes)
        return 0;

    ZSTD_outBuffer out = {bytes + TRACE_MARKER_BYTES, room, 0};
    ZSTD_inBuffer in = {content->bytes.data, 0, 0};
    start_zstd_frame(encoder->zstd, content->size);
    for (size_t i = 0; i <= content->block_end_count; i++) {
        bool last = i == content->block_end_count;
        in.size = last ? content->size : content->block_ends[i];
        if (ZSTD_compressStream2(encoder->zstd, &out, &in, last ? ZSTD_e_end : ZSTD_e_flush) != 0)
            return 0;
    }
    return out.pos <= TRACE_MAX_FRAME_BYTES ? out.pos : 0;
}

struct trace_bytes trace_encoder_frame(struct trace_encoder *encoder,
                                       const struct trace_catalog *catalog,
                                       const struct trace_batch *batch)
{
    start_marker(encoder);
    if (batch->launches.count > TRACE_MAX_FRAME_LAUNCHES)
        return (struct trace_bytes){0};

    encoder->source = catalog;
    trace_catalog_clear(encoder->own);
    trace_catalog_clear(encoder->tracks);
    trace_content_clear(&encoder->content);
    summarise(&encoder->marker, catalog, batch);

    if (batch->launches.count)
        add_launches(encoder, batch->launches.rows, batch->launches.count);
#define X(type, member) \
    add_rows(encoder, TRACE_TABLE_##member, batch->member.rows, batch->member.count);
    TRACE_SIDE_TABLES(X)
#undef X
    add_strings(encoder);

    encoder->marker.frame_bytes = encoder->content.failed ? 0 : compress(encoder);
    if (!encoder->marker.frame_bytes) {
        trace_encoder_retract(encoder);
        return (struct trace_bytes){0};
    }
    trace_marker_write(&encoder->marker, encoder->output.data);
    return (struct trace_bytes){encoder->output.data,
                                TRACE_MARKER_BYTES + encoder->marker.frame_bytes};
}
