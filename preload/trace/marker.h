/* A marker starts each file and each frame. It lets a reader find its way past damage, and count
 * what the damage took. To other zstd decoders it is a skippable frame. */
#ifndef KWATCH_TRACE_MARKER_H
#define KWATCH_TRACE_MARKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRACE_FORMAT 1
#define TRACE_MARKER_BYTES 64

struct trace_marker {
    uint32_t format;
    uint32_t part;            /* how many files of the recording came before this one */
    uint32_t frames_before;   /* in the recording */
    uint64_t launches_before; /* the sum of `launches` over those frames */
    uint64_t launches;        /* kernel launches that the frame holds, or reports as lost */
    int64_t from_ns;          /* the interval of its launches, or TRACE_UNKNOWN */
    int64_t until_ns;
    uint32_t frame_bytes; /* of the zstd frame that follows; 0 at the start of a file */
};

void trace_marker_write(const struct trace_marker *marker, uint8_t bytes[TRACE_MARKER_BYTES]);

/* Makes the checksum match the other bytes. */
void trace_marker_seal(uint8_t bytes[TRACE_MARKER_BYTES]);

/* The first whole and undamaged marker in the bytes, or NULL. */
const uint8_t *trace_marker_find(const uint8_t *bytes, size_t size, struct trace_marker *marker);

/* Whether these first bytes of a file, however few, are how a marker starts. */
bool trace_marker_starts(const uint8_t *bytes, size_t size);

#endif
