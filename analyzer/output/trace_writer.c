#include "analyzer/output/trace_writer.h"

#include "analyzer/input/kwatch.h"
#include "analyzer/output/halves.h"
#include "preload/trace/encoder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct trace_writer {
    FILE *file;
    const char *path;
    const struct trace_catalog *catalog;
    struct trace_encoder *encoder;
    struct trace_batch gathered; /* small batches share a frame, and so its names */
};

struct trace_writer *trace_writer_new(FILE *file, const char *path,
                                      const struct trace_catalog *catalog)
{
    struct trace_writer *writer = xcalloc(1, sizeof *writer);

    *writer = (struct trace_writer){
        .file = file, .path = path, .catalog = catalog, .encoder = trace_encoder_new()};
    if (!writer->encoder)
        out_of_memory();
    struct trace_bytes header = trace_encoder_header(writer->encoder);
    fwrite(header.data, header.size, 1, file);
    return writer;
}

void trace_writer_free(struct trace_writer *writer)
{
    if (!writer)
        return;
    trace_encoder_free(writer->encoder);
    trace_batch_free(&writer->gathered);
    free(writer);
}

/* Halves a batch until it is within a frame's limits. */
static bool write_frames(struct trace_writer *writer, const struct trace_batch *batch,
                         struct error *error)
{
    struct trace_bytes frame = trace_encoder_frame(writer->encoder, writer->catalog, batch);

    if (frame.data)
        return fwrite(frame.data, frame.size, 1, writer->file) ||
               error_set(error, "%s: cannot write: %s", writer->path, strerror(errno));

    struct trace_batch halves[2];
    halves_of(batch, halves);
    if (trace_batch_is_empty(&halves[0]) &&
        halves[1].stack_frames.count == batch->stack_frames.count)
        out_of_memory();

    bool done = write_frames(writer, &halves[0], error) && write_frames(writer, &halves[1], error);
    free(halves[0].stack_frames.rows);
    free(halves[1].stack_frames.rows);
    return done;
}

bool trace_writer_flush(struct trace_writer *writer, struct error *error)
{
    bool done =
        trace_batch_is_empty(&writer->gathered) || write_frames(writer, &writer->gathered, error);

    trace_batch_clear(&writer->gathered);
    return done;
}

static bool take(void *context, const struct trace_batch *batch, struct error *error)
{
    struct trace_writer *writer = context;
    struct trace_batch *gathered = &writer->gathered;
    bool fits = !batch->losses.count; /* a hole lies before its batch, and must stay there */

#define X(type, member) \
    fits = fits && gathered->member.count + batch->member.count <= TRACE_MAX_FRAME_LAUNCHES;
    TRACE_TABLES(X)
#undef X
    if (!fits && !trace_writer_flush(writer, error))
        return false;

#define X(type, member)                                                               \
    if (!trace_batch_add_##member(gathered, batch->member.rows, batch->member.count)) \
        out_of_memory();
    TRACE_TABLES(X)
#undef X
    return true;
}

struct input_sink trace_writer_sink(struct trace_writer *writer)
{
    return (struct input_sink){take, writer};
}

static bool write_trace(const struct recordings *recordings, FILE *file, const char *path,
                        struct error *error)
{
    struct trace_catalog *catalog = input_catalog_new();
    struct trace_writer *writer = trace_writer_new(file, path, catalog);

    bool done = input_read(recordings->list.items, catalog, trace_writer_sink(writer), error) &&
                trace_writer_flush(writer, error);
    trace_writer_free(writer);
    trace_catalog_free(catalog);
    return done;
}

const struct output_format kwatch_output = {.ending = KWATCH_ENDING, .write = write_trace};
