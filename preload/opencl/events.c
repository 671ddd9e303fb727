#include "preload/opencl/events.h"

#include "preload/recorder/clock.h"

/* The clocks part by 20 ns at most in this time, and a sample costs a third question. */
#define SAMPLE_INTERVAL_NS (100 * MICROSECOND_NS)

/* 0 if the runtime does not say. */
static int64_t device_time(cl_event event, cl_profiling_info which)
{
    cl_ulong time = 0;
    CL(clGetEventProfilingInfo)(event, which, sizeof time, &time, NULL);
    return time <= INT64_MAX ? (int64_t)time : 0;
}

enum state event_state(const struct command *command, int64_t call_ns, bool insists)
{
    /* Read first: the command may end, and clFinish return, right after the runtime has answered.
     */
    bool has_finished = call_ns < command->stream->finished_ns;
    cl_int status = CL_INVALID_EVENT;
    CL(clGetEventInfo)
    (command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status <= CL_COMPLETE)
        return status == CL_COMPLETE ? STATE_COMPLETE : STATE_FAILED;
    if (!has_finished)
        return status == CL_QUEUED ? STATE_QUEUED : STATE_RUNNING;
    return insists && device_time(command->event, CL_PROFILING_COMMAND_END) ? STATE_COMPLETE
                                                                            : STATE_HELD_BACK;
}

static void update_clock(const struct command *command, int64_t *sampled_ns, int64_t call_ns,
                         int64_t start, int64_t end)
{
    static int64_t last_look_ns;
    struct device_clock *clock = &command->device->clock;
    if (call_ns - *sampled_ns >= SAMPLE_INTERVAL_NS || !clock->latest_ns) {
        int64_t queued = device_time(command->event, CL_PROFILING_COMMAND_QUEUED);
        device_clock_learn(clock, call_ns, queued && queued < start ? queued : start);
        *sampled_ns = call_ns;
    }
    if (end + clock->offset_ns > last_look_ns) {
        last_look_ns = recorder_now_ns();
        device_clock_limit(clock, last_look_ns, end);
    }
}

bool event_times(const struct command *command, int64_t *sampled_ns, struct emitted_launch *launch)
{
    int64_t start = device_time(command->event, CL_PROFILING_COMMAND_START);
    int64_t end = device_time(command->event, CL_PROFILING_COMMAND_END);
    if (!start || end < start)
        return false;
    update_clock(command, sampled_ns, launch->call_ns, start, end);

    struct device_clock *clock = &command->device->clock;
    /* An offset that would start it before its call is wrong, as after a slow first sample. */
    if (start + clock->offset_ns < launch->call_ns)
        device_clock_learn(clock, launch->call_ns, start);
    int64_t start_ns = command->flags & TRACE_LANE_UNORDERED
                           ? start + clock->offset_ns
                           : device_clock_follow(clock, &command->stream->last, start, end);
    launch->start_ns = start_ns > launch->call_ns ? start_ns : launch->call_ns;
    launch->duration_ns = end - start;
    return true;
}
