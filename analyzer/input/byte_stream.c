#include "analyzer/input/byte_stream.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/progress.h"
#include "analyzer/input/pipes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define PACKED_BYTES (128 << 10)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS) /* zlib's way of asking for a gzip header */

enum packing {
    PLAIN,
    GZIP,
    ZSTD,
};

struct byte_stream {
    const char *path;
    char *activity;
    int descriptor;
    off_t from, until, offset;

    enum packing packing;
    z_stream gzip;
    ZSTD_DCtx *zstd;
    unsigned char *packed;
    ZSTD_inBuffer unread; /* the part of `packed` that is in use, for gzip too */
    bool is_inside;       /* a gzip member or a zstd frame */

    size_t head_size, head_read;
    char head[BYTE_STREAM_HEAD_BYTES + 1];
};

static ssize_t read_file(struct byte_stream *stream, void *buffer, size_t size, struct error *error)
{
    size_t left = stream->until > stream->offset ? stream->until - stream->offset : 0;
    ssize_t got;

    do
        got =
            left ? pread(stream->descriptor, buffer, size < left ? size : left, stream->offset) : 0;
    while (got < 0 && errno == EINTR);
    if (got < 0) {
        error_set(error, "%s: %s", stream->path, strerror(errno));
        return -1;
    }
    stream->offset += got;
    progress_show(stream->activity, stream->offset - stream->from, stream->until - stream->from);
    return got;
}

/* Both take what they can from stream->unread. They return why they failed, or NULL. */
static const char *unpack_gzip(struct byte_stream *stream, ZSTD_outBuffer *out)
{
    z_stream *gzip = &stream->gzip;

    if (!stream->is_inside)
        inflateReset(gzip);
    gzip->next_in = stream->packed + stream->unread.pos;
    gzip->avail_in = stream->unread.size - stream->unread.pos;
    gzip->next_out = out->dst;
    gzip->avail_out = out->size < UINT_MAX ? out->size : UINT_MAX;
    int status = inflate(gzip, Z_NO_FLUSH);
    stream->unread.pos = gzip->next_in - stream->packed;
    out->pos = gzip->next_out - (unsigned char *)out->dst;
    stream->is_inside = status != Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
        return NULL;
    return gzip->msg ? gzip->msg : zError(status);
}

static const char *unpack_zstd(struct byte_stream *stream, ZSTD_outBuffer *out)
{
    size_t status = ZSTD_decompressStream(stream->zstd, out, &stream->unread);

    stream->is_inside = status != 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

/* Returns at least one byte unless the file has ended. */
static ssize_t read_packed(struct byte_stream *stream, void *buffer, size_t size,
                           struct error *error)
{
    ZSTD_outBuffer out = {buffer, size, 0};

    while (!out.pos) {
        if (stream->unread.pos == stream->unread.size) {
            ssize_t got = read_file(stream, stream->packed, PACKED_BYTES, error);
            if (got < 0 || (!got && !stream->is_inside))
                return got;
            stream->unread = (ZSTD_inBuffer){stream->packed, got, 0};
        }
        bool is_gzip = stream->packing == GZIP;
        const char *failure = is_gzip ? unpack_gzip(stream, &out) : unpack_zstd(stream, &out);
        if (!failure && !out.pos && !stream->unread.size)
            failure = "the file is cut short";
        if (failure) {
            error_set(error, "%s: cannot undo its %s compression: %s", stream->path,
                      is_gzip ? "gzip" : "zstd", failure);
            return -1;
        }
    }
    return out.pos;
}

ssize_t byte_stream_read(struct byte_stream *stream, void *buffer, size_t size, struct error *error)
{
    size_t in_head = stream->head_size - stream->head_read;
    size_t filled = size < in_head ? size : in_head;

    memcpy(buffer, stream->head + stream->head_read, filled);
    stream->head_read += filled;
    while (filled < size) {
        ssize_t got = (stream->packing == PLAIN ? read_file : read_packed)(
            stream, (char *)buffer + filled, size - filled, error);
        if (got < 0)
            return -1;
        if (!got)
            break;
        filled += got;
    }
    return filled;
}

bool byte_stream_rewind(struct byte_stream *stream, struct error *error)
{
    stream->offset = stream->from;
    stream->unread = (ZSTD_inBuffer){0};
    stream->is_inside = false;
    stream->head_size = stream->head_read = 0;
    if (stream->zstd)
        ZSTD_DCtx_reset(stream->zstd, ZSTD_reset_session_only);

    ssize_t size = byte_stream_read(stream, stream->head, BYTE_STREAM_HEAD_BYTES, error);
    if (size < 0)
        return false;
    stream->head_size = size;
    stream->head[size] = '\0';
    return true;
}

static void choose_packing(struct byte_stream *stream)
{
    char magic[4] = {0};

    if (stream->from || pread(stream->descriptor, magic, sizeof magic, 0) < 0)
        return;
    if (memcmp(magic, "\x1f\x8b", 2) == 0) {
        stream->packing = GZIP;
        if (inflateInit2(&stream->gzip, GZIP_WINDOW_BITS) != Z_OK)
            out_of_memory();
    } else if (memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 ||
               memcmp(magic, "\x50\x2a\x4d\x18", 4) == 0) { /* how pzstd starts */
        stream->packing = ZSTD;
        stream->zstd = ZSTD_createDCtx();
        if (!stream->zstd)
            out_of_memory();
    }
    if (stream->packing != PLAIN)
        stream->packed = xcalloc(PACKED_BYTES, 1);
}

static int open_descriptor(const char *path, struct error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    int descriptor = -1;

    if (exists && S_ISFIFO(status.st_mode))
        descriptor = pipes_open_copy(path, error);
    else if (exists && !S_ISREG(status.st_mode))
        error_set(error, "%s: not a file", path);
    else if (!exists || (descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        error_set(error, "%s: %s", path, strerror(errno));
    return descriptor;
}

/* Takes over the descriptor. */
static struct byte_stream *stream_new(const char *path, int descriptor, off_t from, off_t until,
                                      struct error *error)
{
    struct byte_stream *stream = xcalloc(1, sizeof *stream);
    struct stat status;

    stream->path = path;
    stream->activity = xasprintf("Reading %s", basename(path));
    stream->descriptor = descriptor;
    stream->from = from;
    stream->until = !until && fstat(descriptor, &status) == 0 ? status.st_size : until;
    choose_packing(stream);
    if (byte_stream_rewind(stream, error))
        return stream;
    byte_stream_close(stream);
    return NULL;
}

struct byte_stream *byte_stream_open_range(const char *path, off_t from, off_t until,
                                           struct error *error)
{
    int descriptor = open_descriptor(path, error);
    return descriptor < 0 ? NULL : stream_new(path, descriptor, from, until, error);
}

struct byte_stream *byte_stream_open_held(const char *path, int held, off_t until,
                                          struct error *error)
{
    int descriptor = fcntl(held, F_DUPFD_CLOEXEC, 0);

    if (descriptor >= 0)
        return stream_new(path, descriptor, 0, until, error);
    error_set(error, "%s: %s", path, strerror(errno));
    return NULL;
}

struct byte_stream *byte_stream_open(const char *path, struct error *error)
{
    return byte_stream_open_range(path, 0, 0, error);
}

void byte_stream_close(struct byte_stream *stream)
{
    if (!stream)
        return;
    if (stream->packing == GZIP)
        inflateEnd(&stream->gzip);
    ZSTD_freeDCtx(stream->zstd);
    close(stream->descriptor);
    free(stream->packed);
    free(stream->activity);
    free(stream);
}

const char *byte_stream_head(const struct byte_stream *stream, size_t *size)
{
    *size = stream->head_size;
    return stream->head;
}

void byte_stream_skip_head(struct byte_stream *stream, size_t size)
{
    stream->head_read = size;
}

bool byte_stream_is_compressed(const struct byte_stream *stream)
{
    return stream->packing != PLAIN;
}
