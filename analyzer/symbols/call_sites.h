/* Keeps the host stacks of a recording, and says where in the app's own code a launch was made.
 * No module's file is opened until a site is asked for, so ask only for those that are shown. */
#ifndef KWATCH_SYMBOLS_CALL_SITES_H
#define KWATCH_SYMBOLS_CALL_SITES_H

#include "analyzer/symbols/saved_stack.h"
#include "preload/trace/batch.h"
#include "preload/trace/catalog.h"

struct call_sites;

/* The taking of a stack, at a launch. */
struct capture {
    int64_t call_ns, stall_ns; /* as in struct trace_stack_frame */
    uint32_t kernel;
    uint32_t stack; /* a long run has many captures of few stacks, so each is kept once */
    uint32_t depth;
};

/* That of a launch which stack_matcher.h finds. */
struct placed_capture {
    struct capture capture;
    uint32_t shape, lane_flags;
};

/* One for each recording. The catalog must outlive it. */
struct call_sites *call_sites_new(const struct trace_catalog *catalog);
void call_sites_free(struct call_sites *sites);

/* Whether a frame is of a launch's stack, and not of an activity's. */
static inline bool call_sites_wants(const struct trace_stack_frame *frame)
{
    return frame->kernel || frame->stall_ns > 0;
}

/* Takes the batch's stacks of launches. */
void call_sites_add(struct call_sites *sites, const struct trace_batch *batch);

const struct capture *call_sites_captures(const struct call_sites *sites, size_t *count);

/* Of a kernel (a string id: its name), the capture nearest to a moment, or NULL. */
const struct capture *call_sites_nearest(const struct call_sites *sites, uint32_t kernel,
                                         int64_t near_ns);

const struct placed_capture *call_sites_placed(const struct call_sites *sites, size_t *count);

/* For the caller to free. */
struct saved_stack *call_sites_save(const struct call_sites *sites, const struct capture *capture);

struct stack_lines call_sites_stack(const struct call_sites *sites, const struct capture *capture);

/* These return text for the caller to free, or NULL if no such stack was recorded. It reads
 * "train_step (src/train.cu:42)", "train_step (app+0x1a2b)", "app+0x1a2b" or "model.py:17", and is
 * the user's text: escape it. */

/* Where the kernel (a string id: its name) is launched, by the stack nearest to a moment. */
char *call_sites_of_kernel(struct call_sites *sites, uint32_t kernel, int64_t near_ns);

/* The same for launches of a shape whose lanes have these flags. Failing that, the shape's name
 * will do, and for a kernel any of its launches. */
char *call_sites_of_shape(struct call_sites *sites, uint32_t shape, uint32_t lane_flags,
                          int64_t near_ns);

/* Where graphs are replayed, if that is one place. */
char *call_sites_of_replays(struct call_sites *sites);

/* The launch that ended the longest host stall among those that ended in an interval. */
char *call_sites_after_stall(struct call_sites *sites, int64_t from_ns, int64_t until_ns);

#endif
