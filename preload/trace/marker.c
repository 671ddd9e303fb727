#include "preload/trace/marker.h"

#include "preload/trace/little_endian.h"

#include <string.h>

#define CHECKED_BYTES (TRACE_MARKER_BYTES - 4)

/* A skippable frame's magic number, the size of the rest, and our name. */
static const char signature[14] = "\x5b\x2a\x4d\x18\x38\0\0\0kwatch";

static uint32_t fnv1a(const uint8_t *bytes, size_t size)
{
    uint32_t hash = 2166136261u;

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 16777619u;
    return hash;
}

void trace_marker_seal(uint8_t bytes[TRACE_MARKER_BYTES])
{
    uint8_t *at = bytes + CHECKED_BYTES;

    little_endian_put(&at, fnv1a(bytes, CHECKED_BYTES), 4);
}

void trace_marker_write(const struct trace_marker *marker, uint8_t bytes[TRACE_MARKER_BYTES])
{
    uint8_t *at = mempcpy(bytes, signature, sizeof signature);

    little_endian_put(&at, marker->format, 2);
    little_endian_put(&at, marker->part, 4);
    little_endian_put(&at, marker->frames_before, 4);
    little_endian_put(&at, marker->launches_before, 8);
    little_endian_put(&at, marker->launches, 8);
    little_endian_put(&at, marker->from_ns, 8);
    little_endian_put(&at, marker->until_ns, 8);
    little_endian_put(&at, marker->frame_bytes, 4);
    trace_marker_seal(bytes);
}

static bool parse(const uint8_t *bytes, struct trace_marker *marker)
{
    const uint8_t *at = bytes + sizeof signature;

    marker->format = little_endian_take(&at, 2);
    marker->part = little_endian_take(&at, 4);
    marker->frames_before = little_endian_take(&at, 4);
    marker->launches_before = little_endian_take(&at, 8);
    marker->launches = little_endian_take(&at, 8);
    marker->from_ns = little_endian_take(&at, 8);
    marker->until_ns = little_endian_take(&at, 8);
    marker->frame_bytes = little_endian_take(&at, 4);
    return little_endian_take(&at, 4) == fnv1a(bytes, CHECKED_BYTES);
}

const uint8_t *trace_marker_find(const uint8_t *bytes, size_t size, struct trace_marker *marker)
{
    for (size_t from = 0; size - from >= TRACE_MARKER_BYTES;) {
        const uint8_t *found = memmem(bytes + from, size - from, signature, sizeof signature);
        if (!found || size - (found - bytes) < TRACE_MARKER_BYTES)
            break;
        if (parse(found, marker))
            return found;
        from = found - bytes + 1;
    }
    return NULL;
}

bool trace_marker_starts(const uint8_t *bytes, size_t size)
{
    return memcmp(bytes, signature, size < sizeof signature ? size : sizeof signature) == 0;
}
