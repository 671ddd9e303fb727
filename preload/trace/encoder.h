/* Turns batches into the bytes of a trace, as docs/format.md specifies them. It does no I/O. */
#ifndef KWATCH_TRACE_ENCODER_H
#define KWATCH_TRACE_ENCODER_H

#include "preload/trace/batch.h"
#include "preload/trace/catalog.h"
#include "preload/trace/limits.h"

struct trace_bytes {
    const void *data;
    size_t size;
};

struct trace_encoder;

struct trace_encoder *trace_encoder_new(void);
void trace_encoder_free(struct trace_encoder *encoder);

/* What a file starts with. The parts of a rotated trace come from one encoder, which numbers the
 * frames, so that a reader can tell when some are missing. */
struct trace_bytes trace_encoder_header(struct trace_encoder *encoder);

/* One frame, which carries the strings, shapes and lanes that it uses, so the catalog may be
 * cleared between frames. The bytes last until the next call; data is NULL on failure, which
 * is when memory runs out or the batch passes a frame's limits (limits.h). */
struct trace_bytes trace_encoder_frame(struct trace_encoder *encoder,
                                       const struct trace_catalog *catalog,
                                       const struct trace_batch *batch);

/* Says that the last frame was not written, or not whole. The caller reports its launches as a
 * loss, and without this a reader would count them again. */
void trace_encoder_retract(struct trace_encoder *encoder);

#endif
