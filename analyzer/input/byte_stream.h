/* The bytes of an input file. gzip and zstd are undone on the way, whatever the file is called. */
#ifndef KWATCH_INPUT_BYTE_STREAM_H
#define KWATCH_INPUT_BYTE_STREAM_H

#include "analyzer/base/error.h"

#include <stddef.h>
#include <sys/types.h>

/* How much of a file is looked at to recognise its format. */
#define BYTE_STREAM_HEAD_BYTES 65536

struct byte_stream;

/* The path must outlive the stream. A pipe can be opened again and again, like a file. */
struct byte_stream *byte_stream_open(const char *path, struct error *error);

/* The same for a part of a file that may be growing. `until` is 0 for its present end. */
struct byte_stream *byte_stream_open_range(const char *path, off_t from, off_t until,
                                           struct error *error);

/* The same for a file that the caller holds open, and which may have been deleted since. */
struct byte_stream *byte_stream_open_held(const char *path, int held, off_t until,
                                          struct error *error);

void byte_stream_close(struct byte_stream *stream);

/* The first bytes, followed by a zero. Reading starts with them too. */
const char *byte_stream_head(const struct byte_stream *stream, size_t *size);

/* Passes over so many of them, before anything is read. */
void byte_stream_skip_head(struct byte_stream *stream, size_t size);

/* Fills the buffer, unless the file ends first. Returns how much was read, or -1. */
ssize_t byte_stream_read(struct byte_stream *stream, void *buffer, size_t size,
                         struct error *error);

/* Goes back to the first byte. */
bool byte_stream_rewind(struct byte_stream *stream, struct error *error);

bool byte_stream_is_compressed(const struct byte_stream *stream);

#endif
