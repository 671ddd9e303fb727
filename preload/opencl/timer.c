#include "preload/opencl/timer.h"

#include "preload/opencl/release.h"
#include "preload/recorder/budget.h"
#include "preload/recorder/emit.h"

#include <stdlib.h>
#include <string.h>

/* 7 MiB of commands that the device has not finished. Past that, only a stream with little of it
 * may add more, so that one that is stuck does not shut out the others. */
#define MAX_PENDING 65536
#define FAIR_SHARE 256

/* A writer that has fallen behind brings many finished commands at once, which need not pile up. */
#define CALLS_PER_COLLECT 1024

/* Events are asked about from the oldest on, until this many have turned out unfinished. Even an
 * in-order queue can be a little out of order here, when two threads feed it. */
#define LOOK_AHEAD 32

struct pending {
    struct pending *next;
    struct kernel *kernel;
    const char *range;
    int64_t call_ns;
    uint32_t thread;
    struct command command;
};

/* The commands of a stream that have not been emitted, oldest first. */
struct backlog {
    struct backlog *next;
    struct stream *stream;
    struct pending *first, **end;
    size_t count;
    struct stream_head head;
};

static struct backlog *backlogs;
static struct pending *spare;
static size_t pending_count;

static struct backlog *backlog_of(struct stream *stream)
{
    struct backlog *backlog = stream->backlog;
    if (!backlog && (backlog = malloc(sizeof *backlog))) {
        *backlog = (struct backlog){.next = backlogs, .stream = stream, .end = &backlog->first};
        backlogs = stream->backlog = backlog;
    }
    return backlog;
}

static struct pending *new_pending(const struct backlog *backlog)
{
    if (pending_count >= MAX_PENDING && backlog->count >= FAIR_SHARE)
        return NULL;
    struct pending *pending = spare;
    if (!pending)
        return malloc(sizeof *pending);
    spare = pending->next;
    return pending;
}

static struct emitted_launch describe(const struct pending *pending)
{
    const struct command *command = &pending->command;
    struct emitted_launch launch = {
        .range = pending->range,
        .shape.kind = command->kind,
        .lane.device = command->device->number,
        .lane.stream = command->stream->number,
        .lane.thread = pending->thread,
        .lane.timer = command->timer,
        .lane.flags = command->flags,
        .call_ns = pending->call_ns,
        .start_ns = TRACE_UNKNOWN,
        .duration_ns = TRACE_UNKNOWN,
    };
    if (pending->kernel) {
        launch.name = pending->kernel->name;
        launch.shape.code = pending->kernel->code;
        launch.shape.shared_bytes = command->shared_bytes;
        memcpy(launch.shape.grid, command->launch.grid, sizeof launch.shape.grid);
        memcpy(launch.shape.block, command->launch.block, sizeof launch.shape.block);
    } else {
        launch.name = command->transfer.name;
        launch.shape.bytes = command->transfer.bytes;
    }
    return launch;
}

/* 0 if the driver does not say. */
static int64_t device_time(cl_event event, cl_profiling_info which)
{
    cl_ulong time = 0;
    CL(clGetEventProfilingInfo)(event, which, sizeof time, &time, NULL);
    return time <= INT64_MAX ? (int64_t)time : 0;
}

static bool read_times(const struct pending *pending, struct emitted_launch *launch)
{
    cl_event event = pending->command.event;
    int64_t queued = device_time(event, CL_PROFILING_COMMAND_QUEUED);
    int64_t start = device_time(event, CL_PROFILING_COMMAND_START);
    int64_t end = device_time(event, CL_PROFILING_COMMAND_END);
    if (!start || end < start)
        return false;

    struct device_clock *clock = &pending->command.device->clock;
    device_clock_learn(clock, pending->call_ns, queued && queued < start ? queued : start);
    static int64_t last_look_ns;
    if (end + clock->offset_ns > last_look_ns)
        device_clock_limit(clock, last_look_ns = recorder_now_ns(), end);
    int64_t start_ns = pending->command.flags & TRACE_LANE_UNORDERED
                           ? start + clock->offset_ns
                           : device_clock_follow(clock, &pending->command.stream->last, start, end);
    launch->start_ns = start_ns > pending->call_ns ? start_ns : pending->call_ns;
    launch->duration_ns = end - start;
    budget_observe(pending->kernel, launch->duration_ns);
    return true;
}

/* Above CL_COMPLETE while it is unfinished, and below if it failed. */
static cl_int status_of(const struct pending *pending)
{
    cl_int status = CL_COMPLETE;
    cl_event event = pending->command.event;
    if (event && CL(clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                    &status, NULL) != CL_SUCCESS)
        return CL_INVALID_EVENT;
    return status;
}

static void emit_command(const struct pending *pending, cl_int status)
{
    struct emitted_launch launch = describe(pending);
    if (pending->command.event) {
        if (status > CL_COMPLETE)
            launch.lane.timer = TRACE_UNTIMED_UNFINISHED;
        else if (status < CL_COMPLETE || !read_times(pending, &launch))
            launch.lane.timer = TRACE_UNTIMED_FAILED;
        release_add(pending->command.event);
    }
    emit_launch(&launch);
}

static void retire(struct backlog *backlog, struct pending **link)
{
    struct pending *pending = *link;
    *link = pending->next;
    if (!*link)
        backlog->end = link;
    backlog->count--;
    pending_count--;
    pending->next = spare;
    spare = pending;
}

static size_t look_ahead(const struct backlog *backlog, enum collect how)
{
    bool is_unordered = backlog->first->command.flags & TRACE_LANE_UNORDERED;
    if (how == COLLECT_READY)
        return is_unordered ? LOOK_AHEAD : 1;
    return how == COLLECT_FINAL || is_unordered ? SIZE_MAX : LOOK_AHEAD;
}

static void collect_backlog(struct backlog *backlog, enum collect how)
{
    size_t limit = look_ahead(backlog, how), unfinished = 0;
    bool has_watched = how != COLLECT_ALL;
    for (struct pending **link = &backlog->first; *link && unfinished < limit;) {
        struct pending *pending = *link;
        if (pending->next)
            __builtin_prefetch(pending->next->command.event);
        /* One without an event keeps its place behind those that are unfinished. */
        cl_int status = unfinished && !pending->command.event ? CL_QUEUED : status_of(pending);
        if (status <= CL_COMPLETE || how == COLLECT_FINAL) {
            emit_command(pending, status);
            retire(backlog, link);
            continue;
        }
        /* One that is only queued is waiting for a flush or a user event, not running. */
        if (!has_watched && pending->kernel && status != CL_QUEUED) {
            emit_if_still_running(&backlog->head, pending->kernel->name, pending->call_ns,
                                  pending->thread);
            has_watched = true;
        }
        unfinished++;
        link = &pending->next;
    }
}

static void collect(enum collect how)
{
    for (struct backlog **link = &backlogs; *link;) {
        struct backlog *backlog = *link;
        if (backlog->first)
            collect_backlog(backlog, how);
        if (backlog->first) {
            link = &backlog->next;
        } else {
            *link = backlog->next;
            backlog->stream->backlog = NULL;
            free(backlog);
        }
    }
    if (how == COLLECT_FINAL)
        release_finish();
    else
        release_wake();
}

static void accept(const struct call *call)
{
    static size_t accepted;
    if (++accepted % CALLS_PER_COLLECT == 0)
        collect(COLLECT_READY);

    struct command command;
    memcpy(&command, call->detail, sizeof command);
    struct backlog *backlog = backlog_of(command.stream);
    struct pending *pending = backlog ? new_pending(backlog) : NULL;
    if (!pending) {
        emit_loss(TRACE_LOSS_MEMORY, call->call_ns, call->call_ns, command.kind == TRACE_KERNEL);
        if (command.event)
            release_add(command.event);
        return;
    }
    *pending = (struct pending){
        NULL, call->kernel, call->range, call->call_ns, call->thread, command,
    };
    *backlog->end = pending;
    backlog->end = &pending->next;
    backlog->count++;
    pending_count++;
}

void opencl_settle(void)
{
    if (recorder_flush())
        release_wait_for_all();
}

const struct source opencl_source = {.accept = accept, .collect = collect};
