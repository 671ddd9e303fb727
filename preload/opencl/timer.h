/* Times commands by their profiling events. */
#ifndef KWATCH_OPENCL_TIMER_H
#define KWATCH_OPENCL_TIMER_H

#include "preload/opencl/queues.h"
#include "preload/recorder/recorder.h"

/* The detail of a call. */
struct command {
    cl_event event; /* a reference of our own, or NULL if it is not timed */
    struct stream *stream;
    struct device *device;
    union {
        struct {
            uint32_t grid[3], block[3];
        } launch;
        struct {
            const char *name;
            uint64_t bytes;
        } transfer;
    };
    uint32_t shared_bytes;
    uint32_t ticket; /* of its receipt, while it has one; otherwise 0 */
    uint8_t kind;    /* enum trace_kind */
    uint8_t timer;   /* enum trace_timer */
    uint8_t flags;   /* enum trace_lane_flag */
};

_Static_assert(sizeof(struct command) <= CALL_DETAIL_BYTES, "a command fits in a call");

extern const struct source opencl_source;

/* For the app's threads: waits until we hold no event of a finished command. */
void opencl_settle(void);

static inline bool opencl_is_recorded(void)
{
    return recorder_is_enabled(&opencl_source);
}

#endif
