/* Asks the runtime about a command's event. For the writer. */
#ifndef KWATCH_OPENCL_EVENTS_H
#define KWATCH_OPENCL_EVENTS_H

#include "preload/opencl/timer.h"
#include "preload/recorder/emit.h"

enum state {
    STATE_QUEUED,  /* waiting for a flush or for another event */
    STATE_RUNNING, /* or handed to the device */
    /* clFinish has returned for it, but its event has not followed. On NVIDIA's runtime, an earlier
     * kernel of another queue causes that for as long as it runs. */
    STATE_HELD_BACK,
    STATE_COMPLETE,
    STATE_FAILED,
};

/* With `insists`, an event that is held back counts as complete if it has its times. */
enum state event_state(const struct command *command, int64_t call_ns, bool insists);

/* Sets the start and duration of a complete command; false if the runtime has none that make sense.
 * sampled_ns is the call at which the caller's stream last sampled the device's clock, or 0. */
bool event_times(const struct command *command, int64_t *sampled_ns, struct emitted_launch *launch);

#endif
