#include "analyzer/input/kwatch_scanner.h"

#include "analyzer/base/memory.h"
#include "preload/trace/buffer.h"
#include "preload/trace/limits.h"

#include <stdlib.h>
#include <string.h>

#define READ_BYTES (256 << 10)

struct kwatch_scanner {
    struct byte_stream *bytes;
    bool is_growing, has_ended;
    struct trace_buffer window; /* onto the file */
    size_t start, end;          /* of its bytes that are yet to be looked at */
    off_t taken;                /* the bytes before those */

    struct kwatch_piece piece;
    bool has_failed;
    struct error error;
};

struct kwatch_scanner *kwatch_scanner_new(struct byte_stream *bytes, bool is_growing)
{
    struct kwatch_scanner *scanner = xcalloc(1, sizeof *scanner);

    scanner->bytes = bytes;
    scanner->is_growing = is_growing;
    scanner->piece.decoder = trace_decoder_new();
    if (!scanner->piece.decoder)
        out_of_memory();
    return scanner;
}

void kwatch_scanner_free(struct kwatch_scanner *scanner)
{
    trace_decoder_free(scanner->piece.decoder);
    trace_batch_free(&scanner->piece.batch);
    free(scanner->window.data);
    free(scanner);
}

static const uint8_t *unread(const struct kwatch_scanner *scanner)
{
    return (const uint8_t *)scanner->window.data + scanner->start;
}

static void take(struct kwatch_scanner *scanner, size_t size)
{
    scanner->start += size;
    scanner->taken += size;
}

/* Reads on until `size` bytes are at hand. False if the file ends or fails first. */
static bool want(struct kwatch_scanner *scanner, size_t size)
{
    while (scanner->end - scanner->start < size && !scanner->has_ended) {
        size_t kept = scanner->end - scanner->start;
        if (scanner->start > kept) { /* so that moving takes linear time in all */
            memcpy(scanner->window.data, unread(scanner), kept);
            scanner->start = 0;
            scanner->end = kept;
        }
        uint8_t *window = trace_buffer_fit(&scanner->window, scanner->end + READ_BYTES);
        if (!window)
            out_of_memory();
        ssize_t got =
            byte_stream_read(scanner->bytes, window + scanner->end, READ_BYTES, &scanner->error);
        scanner->has_failed = got < 0;
        scanner->has_ended = got < READ_BYTES;
        scanner->end += got > 0 ? got : 0;
    }
    return scanner->end - scanner->start >= size;
}

static bool seek_marker(struct kwatch_scanner *scanner, struct kwatch_piece *piece)
{
    while (want(scanner, TRACE_MARKER_BYTES)) {
        size_t size = scanner->end - scanner->start;
        const uint8_t *found = trace_marker_find(unread(scanner), size, &piece->marker);
        size_t debris = found ? (size_t)(found - unread(scanner)) : size - TRACE_MARKER_BYTES + 1;
        piece->follows_debris |= debris != 0;
        take(scanner, debris);
        if (found)
            return true;
    }
    piece->follows_debris |= !scanner->is_growing && scanner->end > scanner->start;
    return false;
}

/* Takes the marker, and the frame if it is sound: one that is cut short has the next within it. */
static void read_frame(struct kwatch_scanner *scanner, struct kwatch_piece *piece)
{
    size_t size = piece->marker.frame_bytes;
    bool is_whole = size <= TRACE_MAX_FRAME_BYTES && want(scanner, TRACE_MARKER_BYTES + size);

    piece->result = size > TRACE_MAX_FRAME_BYTES ? TRACE_FRAME_TOO_LARGE : TRACE_DAMAGED;
    piece->is_end = !is_whole && piece->result == TRACE_DAMAGED && scanner->is_growing;
    if (piece->is_end)
        return;
    take(scanner, TRACE_MARKER_BYTES);
    if (!is_whole || !size)
        return;

    piece->result =
        trace_decoder_unpack(piece->decoder, &piece->marker, unread(scanner), &piece->batch);
    if (piece->result == TRACE_DECODED)
        take(scanner, size);
}

struct kwatch_piece *kwatch_scanner_next(struct kwatch_scanner *scanner, struct error *error)
{
    struct kwatch_piece *piece = &scanner->piece;

    piece->follows_debris = false;
    piece->is_end = !seek_marker(scanner, piece);
    if (!piece->is_end)
        read_frame(scanner, piece);
    if (!scanner->has_failed)
        return piece;
    *error = scanner->error;
    return NULL;
}

off_t kwatch_scanner_taken(const struct kwatch_scanner *scanner)
{
    return scanner->taken;
}
