#include "preload/opencl/events.h"

/* 0 if the runtime does not say. */
static int64_t device_time(cl_event event, cl_profiling_info which)
{
    cl_ulong time = 0;
    CL(clGetEventProfilingInfo)(event, which, sizeof time, &time, NULL);
    return time <= INT64_MAX ? (int64_t)time : 0;
}

cl_int event_status(cl_event event)
{
    cl_int status = CL_INVALID_EVENT;
    CL(clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status;
}

enum state event_state(const struct command *command, int64_t call_ns, bool insists)
{
    /* Read first: the command may end, and clFinish return, right after the runtime has answered.
     */
    bool has_finished = call_ns < command->stream->finished_ns;
    cl_int status = event_status(command->event);
    if (status <= CL_COMPLETE)
        return status == CL_COMPLETE ? STATE_COMPLETE : STATE_FAILED;
    if (!has_finished)
        return status == CL_QUEUED ? STATE_QUEUED : STATE_RUNNING;
    return insists && device_time(command->event, CL_PROFILING_COMMAND_END) ? STATE_COMPLETE
                                                                            : STATE_HELD_BACK;
}

struct device_times event_read(cl_event event, bool samples_clock)
{
    return (struct device_times){
        .queued = samples_clock ? device_time(event, CL_PROFILING_COMMAND_QUEUED) : 0,
        .start = device_time(event, CL_PROFILING_COMMAND_START),
        .end = device_time(event, CL_PROFILING_COMMAND_END),
    };
}

static void update_clock(struct device_clock *clock, int64_t call_ns, int64_t queued, int64_t start,
                         int64_t end)
{
    static int64_t last_look_ns;
    if (queued || !clock->latest_ns)
        device_clock_learn(clock, call_ns, queued && queued < start ? queued : start);
    if (end + clock->offset_ns > last_look_ns) {
        last_look_ns = recorder_now_ns();
        device_clock_limit(clock, last_look_ns, end);
    }
}

bool event_place(const struct command *command, struct device_times times,
                 struct emitted_launch *launch)
{
    struct device_clock *clock = &command->device->clock;
    int64_t start = times.start, end = times.end;
    if (!start || end < start)
        return false;
    update_clock(clock, launch->call_ns, times.queued, start, end);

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
