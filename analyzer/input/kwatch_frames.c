#include "analyzer/input/kwatch_frames.h"

#include "analyzer/input/kwatch_scanner.h"
#include "preload/trace/facts.h"
#include "preload/trace/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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
static bool reach(struct kwatch_frames *frames, const char *path, const struct trace_marker *marker,
                  struct error *error)
{
    struct kwatch_position position = {marker->frames_before, marker->launches_before};

    if (marker->format > TRACE_FORMAT)
        return error_set(error,
                         "%s: this trace has format %u, and kwatch " KWATCH_VERSION
                         " reads up to format %d: use a newer kwatch",
                         path, marker->format, TRACE_FORMAT);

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
                         path);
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

static bool take_piece(struct kwatch_frames *frames, const char *path, struct kwatch_piece *piece,
                       struct error *error)
{
    frames->has_debris |= piece->follows_debris;
    if (piece->is_end)
        return true;
    if (!reach(frames, path, &piece->marker, error))
        return false;
    if (!piece->marker.frame_bytes)
        return true;

    enum trace_decoding result = piece->result;
    if (result == TRACE_DECODED)
        result = trace_decoder_resolve(piece->decoder, frames->catalog, &piece->batch);
    if (result == TRACE_DECODED)
        return deliver(frames, &piece->marker, &piece->batch, error);
    if (result != TRACE_DAMAGED)
        return refuse(path, result, error);
    note_damaged(frames, &piece->marker);
    return true;
}

bool kwatch_frames_read(struct kwatch_frames *frames, const char *path, struct byte_stream *bytes,
                        off_t *taken, struct error *error)
{
    struct kwatch_scanner *scanner = kwatch_scanner_new(bytes, taken != NULL);
    struct kwatch_piece *piece;
    bool done;

    do {
        piece = kwatch_scanner_next(scanner, error);
        done = piece && take_piece(frames, path, piece, error);
    } while (done && !piece->is_end);
    if (done && taken)
        *taken += kwatch_scanner_taken(scanner);
    kwatch_scanner_free(scanner);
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
