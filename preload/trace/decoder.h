/* Turns a frame back into a batch. It does no I/O, and trusts none of the bytes. */
#ifndef KWATCH_TRACE_DECODER_H
#define KWATCH_TRACE_DECODER_H

#include "preload/trace/batch.h"
#include "preload/trace/catalog.h"
#include "preload/trace/marker.h"

enum trace_decoding {
    TRACE_DECODED,
    TRACE_DAMAGED,
    TRACE_FRAME_TOO_LARGE, /* in bytes or rows */
    TRACE_STRING_TOO_LONG,
    TRACE_CATALOG_FULL,
    TRACE_OUT_OF_MEMORY,
};

struct trace_decoder;

struct trace_decoder *trace_decoder_new(void);
void trace_decoder_free(struct trace_decoder *decoder);

/* The first step, which tells whether the bytes are sound. It takes the marker->frame_bytes after a
 * marker, and empties the batch first. */
enum trace_decoding trace_decoder_unpack(struct trace_decoder *decoder,
                                         const struct trace_marker *marker, const uint8_t *frame,
                                         struct trace_batch *batch);

/* The second completes that batch, and adds to the catalog. Rows with values out of range
 * (limits.h) are left out; if they are launches, a loss says so. */
enum trace_decoding trace_decoder_resolve(struct trace_decoder *decoder,
                                          struct trace_catalog *catalog, struct trace_batch *batch);

#endif
