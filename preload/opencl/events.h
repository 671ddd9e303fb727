/* Asks the runtime about a command's event. */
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

cl_int event_status(cl_event event);

/* On the device's clock; 0 where the runtime does not say, or was not asked. */
struct device_times {
    int64_t queued, start, end;
};

/* Of a complete command. Its queued time serves to sample the device's clock. */
struct device_times event_read(cl_event event, bool samples_clock);

/* For the writer. Sets the launch's start and duration; false if the times make no sense. */
bool event_place(const struct command *command, struct device_times times,
                 struct emitted_launch *launch);

#endif
