/* Finds the markers in a file, past any damage, and unpacks the frames after them. */
#ifndef KWATCH_INPUT_KWATCH_SCANNER_H
#define KWATCH_INPUT_KWATCH_SCANNER_H

#include "analyzer/input/byte_stream.h"
#include "preload/trace/decoder.h"

/* What came next in the file. */
struct kwatch_piece {
    bool follows_debris; /* bytes that are no marker were skipped */
    bool is_end;         /* if so, the rest is unset */
    struct trace_marker marker;
    enum trace_decoding result; /* of unpacking the frame, if the marker has one */
    struct trace_decoder *decoder;
    struct trace_batch batch;
};

struct kwatch_scanner;

/* If the file is growing, an unfinished frame at its end is left alone. */
struct kwatch_scanner *kwatch_scanner_new(struct byte_stream *bytes, bool is_growing);
void kwatch_scanner_free(struct kwatch_scanner *scanner);

/* The piece is the caller's to change until the next call. NULL if the file cannot be read. */
struct kwatch_piece *kwatch_scanner_next(struct kwatch_scanner *scanner, struct error *error);

/* After the end: how many bytes need not be looked at again. */
off_t kwatch_scanner_taken(const struct kwatch_scanner *scanner);

#endif
