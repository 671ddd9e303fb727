/* Delivers the frames of a trace, through all its parts, and turns what is amiss into losses. */
#ifndef KWATCH_INPUT_KWATCH_FRAMES_H
#define KWATCH_INPUT_KWATCH_FRAMES_H

#include "analyzer/input/byte_stream.h"
#include "analyzer/input/input.h"

/* How far a recording has got, as its markers count. */
struct kwatch_position {
    uint32_t frames;
    uint64_t launches;
};

/* To start, set the first three members and leave the rest zero. It owns no memory. */
struct kwatch_frames {
    struct trace_catalog *catalog;
    struct input_sink sink;
    bool joins_midway; /* what came before the first marker is skipped on purpose */

    bool has_started;          /* a marker was seen */
    uint64_t earlier_launches; /* before that first one; 0 once a fact has said so */

    struct kwatch_position read; /* the end of the last frame that was delivered */
    bool has_time;
    int64_t last_ns; /* of the last launch delivered */

    /* The hole since that frame. */
    struct kwatch_position known; /* the end of the last frame that is known to have been written */
    bool has_debris;              /* bytes were skipped */
    bool has_unmarked;            /* frames are gone with their markers */
    bool has_hole_times;
    int64_t hole_from_ns, hole_until_ns;
};

/* Delivers the frames of one file. Of a file that is still growing, pass `taken`: an unfinished
 * frame at the end is then left for the next call, and the bytes before it are added to *taken. */
bool kwatch_frames_read(struct kwatch_frames *frames, const char *path, struct byte_stream *bytes,
                        off_t *taken, struct error *error);

/* After the last file: delivers the loss if the recording ends in damage. */
bool kwatch_frames_finish(struct kwatch_frames *frames, struct error *error);

#endif
