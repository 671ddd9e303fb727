#include "analyzer/input/kwatch_frames.h"

#include "preload/trace/buffer.h"
#include "preload/trace/decoder.h"
#include "preload/trace/facts.h"
#include "preload/trace/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define READ_BYTES (256 << 10)

struct reading {
    struct kwatch_frames *frames;
    const char *path;
    struct byte_stream *bytes;
    struct trace_decoder *decoder;
    struct trace_batch batch;

    struct trace_buffer window; /* onto the file */
    size_t start, end;          /* of its bytes that are yet to be looked at */
    off_t taken;                /* the bytes before those */
    bool has_ended;
};

static void widen_hole(struct kwatch_frames *frames, int64_t ns)
{
    if (ns < -TRACE_MAX_TIME_NS || ns > TRACE_MAX_TIME_NS)
        return;
    if (!frames->has_hole_times || ns < frames->hole_from_ns)
        frames->hole_from_ns = ns;
    if (!frames->has_hole_times || ns > frames->hole_until_ns)
        frames->hole_until_ns = ns;
    frames->has_hole_times = true;
}

/* Takes note that the recording had got as far as this marker says. */
static bool reach(struct reading *reading, const struct trace_marker *marker, struct error *error)
{
    struct kwatch_frames *frames = reading->frames;
    struct kwatch_position position = {marker->frames_before, marker->launches_before};

    if (marker->format > TRACE_FORMAT)
        return error_set(error,
                         "%s: this trace has format %u, and kwatch " KWATCH_VERSION
                         " reads up to format %d: use a newer kwatch",
                         reading->path, marker->format, TRACE_FORMAT);

    /* The parts before a later one are not missing: it was asked for, or they were rotated out. */
    if (!frames->has_started && (marker->part || frames->joins_midway)) {
        frames->read = frames->known = position;
        frames->earlier_launches = position.launches;
    }
    frames->has_started = true;

    if (position.frames < frames->read.frames)
        return error_set(error,
                         "%s: its frames start over, as when two traces are joined; "
                         "keep each trace in a file of its own",
                         reading->path);
    frames->has_unmarked |= position.frames > frames->known.frames;
    frames->known = position;
    return true;
}

static void note_damaged(struct kwatch_frames *frames, const struct trace_marker *marker)
{
    frames->known.frames++;
    frames->known.launches += marker->launches;
    widen_hole(frames, marker->from_ns);
    widen_hole(frames, marker->until_ns);
}

/* Adds the loss between the last frame delivered and frames->known. */
static void add_loss(struct kwatch_frames *frames, struct trace_batch *batch)
{
    uint64_t launches = frames->known.launches - frames->read.launches;

    if (frames->has_time && (frames->has_unmarked || !frames->has_hole_times))
        widen_hole(frames, frames->last_ns);
    struct trace_loss loss = {
        .from_ns = frames->has_hole_times ? frames->hole_from_ns : TRACE_UNKNOWN,
        .until_ns = frames->has_hole_times ? frames->hole_until_ns : TRACE_UNKNOWN,
        .reason = TRACE_LOSS_DAMAGE,
        .launches = launches <= TRACE_MAX_LOST_LAUNCHES ? launches : 0,
    };
    if (!trace_batch_add_losses(batch, &loss, 1))
        out_of_memory();
}

static void add_earlier_launches(struct kwatch_frames *frames, struct trace_batch *batch)
{
    char *count = xasprintf("%" PRIu64, frames->earlier_launches);
    const char *key = FACT_EARLIER_LAUNCHES;
    struct trace_fact fact = {TRACE_WHOLE_RUN,
                              trace_catalog_add_string(frames->catalog, key, strlen(key)),
                              trace_catalog_add_string(frames->catalog, count, strlen(count))};

    if (fact.key == TRACE_NO_ID || fact.value == TRACE_NO_ID ||
        !trace_batch_add_facts(batch, &fact, 1))
        out_of_memory();
    frames->earlier_launches = 0;
    free(count);
}

static bool deliver(struct kwatch_frames *frames, const struct trace_marker *marker,
                    struct trace_batch *batch, struct error *error)
{
    const struct trace_launch *launches = batch->launches.rows;
    size_t count = batch->launches.count;

    if (frames->earlier_launches)
        add_earlier_launches(frames, batch);
    if (frames->known.frames > frames->read.frames) {
        if (frames->has_unmarked && count) {
            widen_hole(frames, launches[0].call_ns);
            widen_hole(frames, launches[0].start_ns);
        }
        add_loss(frames, batch);
    }
    frames->known.frames++;
    frames->known.launches += marker->launches;
    frames->read = frames->known;
    frames->has_debris = frames->has_unmarked = frames->has_hole_times = false;
    if (count) {
        const struct trace_launch *last = &launches[count - 1];
        frames->last_ns = last->call_ns != TRACE_UNKNOWN ? last->call_ns : last->start_ns;
        frames->has_time = true;
    }
    return frames->sink.take(frames->sink.context, batch, error);
}

static bool refuse(const char *path, enum trace_decoding reason, struct error *error)
{
    switch (reason) {
    case TRACE_FRAME_TOO_LARGE:
        return error_set(error, "%s: a frame is over the limit of %u MiB, %u launches or %u rows",
                         path, TRACE_MAX_FRAME_BYTES >> 20, TRACE_MAX_FRAME_LAUNCHES,
                         TRACE_MAX_FRAME_ROWS);
    case TRACE_STRING_TOO_LONG:
        return error_set(error, "%s: a name is over the limit of %u bytes", path,
                         TRACE_MAX_STRING_BYTES);
    case TRACE_CATALOG_FULL:
        return error_set(error,
                         "%s: over the limit of %u different names, launch shapes or lanes, "
                         "or of %u MiB of names",
                         path, TRACE_MAX_IDS, TRACE_MAX_TEXT_BYTES >> 20);
    default:
        out_of_memory();
    }
}

static const uint8_t *unread(const struct reading *reading)
{
    return (const uint8_t *)reading->window.data + reading->start;
}

static void take(struct reading *reading, size_t size)
{
    reading->start += size;
    reading->taken += size;
}

/* Reads on until `size` bytes are at hand, or the file has ended. */
static bool want(struct reading *reading, size_t size, struct error *error)
{
    while (reading->end - reading->start < size && !reading->has_ended) {
        size_t kept = reading->end - reading->start;
        if (reading->start > kept) { /* so that moving takes linear time in all */
            memcpy(reading->window.data, unread(reading), kept);
            reading->start = 0;
            reading->end = kept;
        }
        uint8_t *window = trace_buffer_fit(&reading->window, reading->end + READ_BYTES);
        if (!window)
            out_of_memory();
        ssize_t got = byte_stream_read(reading->bytes, window + reading->end, READ_BYTES, error);
        if (got < 0)
            return false;
        reading->end += got;
        reading->has_ended = got < READ_BYTES;
    }
    return true;
}

/* Skips to the next marker. Less than a marker is at hand afterwards if there is none. */
static bool seek_marker(struct reading *reading, struct trace_marker *marker, struct error *error)
{
    while (want(reading, TRACE_MARKER_BYTES, error)) {
        size_t size = reading->end - reading->start;
        if (size < TRACE_MARKER_BYTES)
            return true;
        const uint8_t *found = trace_marker_find(unread(reading), size, marker);
        size_t debris = found ? (size_t)(found - unread(reading)) : size - TRACE_MARKER_BYTES + 1;
        reading->frames->has_debris |= debris != 0;
        take(reading, debris);
        if (found)
            return true;
    }
    return false;
}

static bool read_frame(struct reading *reading, const struct trace_marker *marker, bool is_whole,
                       struct error *error)
{
    struct kwatch_frames *frames = reading->frames;
    enum trace_decoding result = TRACE_DAMAGED;

    if (is_whole)
        result = trace_decoder_frame(reading->decoder, marker, unread(reading), frames->catalog,
                                     &reading->batch);
    if (result == TRACE_DAMAGED) {
        note_damaged(frames, marker); /* it may be cut short, so the next can start within it */
        return true;
    }
    if (result != TRACE_DECODED)
        return refuse(reading->path, result, error);
    take(reading, marker->frame_bytes);
    return deliver(frames, marker, &reading->batch, error);
}

static bool read_frames(struct reading *reading, bool is_growing, struct error *error)
{
    struct trace_marker marker = {0};

    while (seek_marker(reading, &marker, error)) {
        if (reading->end - reading->start < TRACE_MARKER_BYTES) {
            reading->frames->has_debris |= !is_growing && reading->end > reading->start;
            return true;
        }
        if (!reach(reading, &marker, error))
            return false;
        if (marker.frame_bytes > TRACE_MAX_FRAME_BYTES)
            return refuse(reading->path, TRACE_FRAME_TOO_LARGE, error);

        size_t size = TRACE_MARKER_BYTES + marker.frame_bytes;
        if (!want(reading, size, error))
            return false;
        bool is_whole = reading->end - reading->start >= size;
        if (!is_whole && is_growing)
            return true;
        take(reading, TRACE_MARKER_BYTES);
        if (marker.frame_bytes && !read_frame(reading, &marker, is_whole, error))
            return false;
    }
    return false;
}

bool kwatch_frames_read(struct kwatch_frames *frames, const char *path, struct byte_stream *bytes,
                        off_t *taken, struct error *error)
{
    struct reading reading = {
        .frames = frames, .path = path, .bytes = bytes, .decoder = trace_decoder_new()};

    if (!reading.decoder)
        out_of_memory();
    bool done = read_frames(&reading, taken != NULL, error);
    if (taken)
        *taken += reading.taken;
    trace_decoder_free(reading.decoder);
    trace_batch_free(&reading.batch);
    free(reading.window.data);
    return done;
}

bool kwatch_frames_finish(struct kwatch_frames *frames, struct error *error)
{
    struct trace_batch batch = {0};

    if (frames->known.frames == frames->read.frames && !frames->has_debris)
        return true;
    add_loss(frames, &batch);
    bool done = frames->sink.take(frames->sink.context, &batch, error);
    trace_batch_free(&batch);
    return done;
}
