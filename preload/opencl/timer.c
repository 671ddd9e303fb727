#include "preload/opencl/timer.h"

#include "preload/opencl/events.h"
#include "preload/opencl/receipts.h"
#include "preload/opencl/release.h"
#include "preload/recorder/budget.h"
#include "preload/recorder/clock.h"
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

/* On NVIDIA's runtime each question about an event holds a launching thread up by a microsecond. */
#define RUN_COMMANDS 16

/* The clocks part by 20 ns at most in this time, and a sample costs a third question. */
#define SAMPLE_INTERVAL_NS (100 * MICROSECOND_NS)

/* How long a command is left for its own thread to read. */
#define RECEIPT_GRACE_NS (10 * MILLISECOND_NS)

struct pending {
    struct pending *next;
    struct kernel *kernel;
    const char *range;
    int64_t call_ns;
    uint32_t thread;
    struct command command;
    struct device_times times; /* from its receipt, if it is timed and has no event any more */
};

/* The commands of a stream that have not been emitted, oldest first. */
struct backlog {
    struct backlog *next;
    struct stream *stream;
    struct pending *first, **end;
    size_t count, with_ticket;
    struct stream_head head;
    int64_t sampled_ns; /* the call that last sampled the device's clock */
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

static struct device_times times_of(struct backlog *backlog, const struct pending *pending)
{
    if (!pending->command.event)
        return pending->times;
    bool samples_clock = pending->call_ns - backlog->sampled_ns >= SAMPLE_INTERVAL_NS;
    if (samples_clock)
        backlog->sampled_ns = pending->call_ns;
    return event_read(pending->command.event, samples_clock);
}

static void emit_command(struct backlog *backlog, const struct pending *pending, enum state state)
{
    const struct command *command = &pending->command;
    struct emitted_launch launch = describe(pending);
    if (command->timer == TRACE_TIMER_OPENCL) {
        if (!command->event)
            state = STATE_COMPLETE;
        if (state == STATE_QUEUED || state == STATE_RUNNING)
            launch.lane.timer = TRACE_UNTIMED_UNFINISHED;
        else if (state == STATE_COMPLETE &&
                 event_place(command, times_of(backlog, pending), &launch))
            budget_observe(pending->kernel, launch.duration_ns);
        else
            launch.lane.timer = TRACE_UNTIMED_FAILED;
    }
    if (command->event)
        release_add(command->event);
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

/* Afterwards the command has its event or its times; or neither, and then goes untimed. */
static void close_receipt(struct command *command, struct device_times *times)
{
    if (command->ticket && receipt_close(command->ticket, times) != RECEIPT_UNFILLED)
        command->event = NULL;
    command->ticket = 0;
}

static void close_pending(struct backlog *backlog, struct pending *pending)
{
    backlog->with_ticket -= pending->command.ticket != 0;
    close_receipt(&pending->command, &pending->times);
}

/* Emits what needs no question to the runtime. False if the rest is to be left to its thread. */
static bool collect_receipts(struct backlog *backlog, enum collect how)
{
    struct pending *first;
    while ((first = backlog->first) &&
           (first->command.ticket ? receipt_is_filled(first->command.ticket)
                                  : !first->command.event)) {
        close_pending(backlog, first);
        emit_command(backlog, first, STATE_COMPLETE);
        retire(backlog, &backlog->first);
    }
    if (!first || (how == COLLECT_READY && first->command.ticket &&
                   recorder_now_ns() - first->call_ns < RECEIPT_GRACE_NS))
        return false;
    for (struct pending *pending = first; pending && backlog->with_ticket; pending = pending->next)
        close_pending(backlog, pending);
    return true;
}

static size_t look_ahead(const struct backlog *backlog, enum collect how)
{
    bool is_unordered = backlog->first->command.flags & TRACE_LANE_UNORDERED;
    if (how == COLLECT_READY)
        return is_unordered ? LOOK_AHEAD : 1;
    return how == COLLECT_FINAL || is_unordered ? SIZE_MAX : LOOK_AHEAD;
}

/* In an in-order queue, one answer holds for all that the same thread enqueued before. */
static bool starts_with_complete_run(const struct backlog *backlog)
{
    if (backlog->count < RUN_COMMANDS)
        return false;
    const struct pending *last = backlog->first;
    for (int i = 1; i < RUN_COMMANDS; i++) {
        __builtin_prefetch(last->command.event);
        if (last->next->thread != last->thread || last->command.flags & TRACE_LANE_UNORDERED)
            return false;
        last = last->next;
    }
    return last->command.event &&
           event_state(&last->command, last->call_ns, false) == STATE_COMPLETE;
}

static void collect_runs(struct backlog *backlog)
{
    while (starts_with_complete_run(backlog)) {
        for (int i = 0; i < RUN_COMMANDS; i++) {
            emit_command(backlog, backlog->first, STATE_COMPLETE);
            retire(backlog, &backlog->first);
        }
    }
}

static void collect_singly(struct backlog *backlog, enum collect how)
{
    size_t limit = look_ahead(backlog, how), unfinished = 0;
    bool has_watched = how != COLLECT_ALL;
    for (struct pending **link = &backlog->first; *link && unfinished < limit;) {
        struct pending *pending = *link;
        /* One without an event keeps its place behind those that are unfinished. */
        enum state state = unfinished ? STATE_QUEUED : STATE_COMPLETE;
        if (pending->command.event)
            state = event_state(&pending->command, pending->call_ns, how != COLLECT_READY);
        if (state == STATE_COMPLETE || state == STATE_FAILED || how == COLLECT_FINAL) {
            emit_command(backlog, pending, state);
            retire(backlog, link);
            continue;
        }
        if (!has_watched && pending->kernel && state == STATE_RUNNING) {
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
        if (collect_receipts(backlog, how)) {
            collect_runs(backlog);
            if (backlog->first)
                collect_singly(backlog, how);
        }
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
        close_receipt(&command, &(struct device_times){0});
        if (command.event)
            release_add(command.event);
        return;
    }
    *pending = (struct pending){
        NULL, call->kernel, call->range, call->call_ns, call->thread, command, {0},
    };
    *backlog->end = pending;
    backlog->end = &pending->next;
    backlog->count++;
    backlog->with_ticket += command.ticket != 0;
    pending_count++;
}

void opencl_settle(void)
{
    if (recorder_flush())
        release_wait_for_all();
}

const struct source opencl_source = {.accept = accept, .collect = collect};
