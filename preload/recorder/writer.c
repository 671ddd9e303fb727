#include "preload/recorder/writer.h"

#include "preload/arguments/arguments.h"
#include "preload/callsite/callsite.h"
#include "preload/recorder/activity_rows.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/emit.h"
#include "preload/recorder/failure.h"
#include "preload/recorder/output.h"
#include "preload/recorder/period.h"
#include "preload/recorder/queue.h"
#include "preload/recorder/settings.h"
#include "preload/recorder/threads.h"
#include "preload/telemetry/launchers.h"
#include "preload/telemetry/telemetry.h"

#include <string.h>

/* Leaves 0.4 s of the promised second for collecting, encoding and writing. */
#define FRAME_INTERVAL_NS (600 * MILLISECOND_NS)
/* The pauses between rounds. Even the longer one fills only a fifth of the queues. */
#define BUSY_PAUSE_NS (4 * MILLISECOND_NS)
#define IDLE_PAUSE_NS (20 * MILLISECOND_NS)
/* At the end. The rest of the app's wait is for the sources. */
#define DISK_PATIENCE_NS (LONGEST_WAIT_NS * 2 / 3)

/* A launch call takes 2 to 10 us. */
#define SLOW_CALL_NS (100 * MICROSECOND_NS)
/* A full device queue makes every call slow. The bar doubles after this many spans of a frame, so
 * that their number is bounded and a much slower call still gets through. */
#define SPANS_PER_DOUBLING 16

#define STILL_RUNNING_AFTER_NS (5 * SECOND_NS)

struct requests {
    _Atomic uint32_t made, served;
};

static struct {
    _Atomic(const struct source *) sources[MAX_SOURCES];
    struct requests flushes, finals;
    _Atomic uint32_t bell;

    /* The rest is the thread's own. */
    bool has_calls;  /* until then, there is no reason for a file */
    bool is_stopped; /* by a final collect: the drivers may be gone, unless another call comes */
    bool has_warned;
    int64_t drained_ns, overflow_ns;
    uint32_t slow_calls, slow_hooks; /* spans in this frame */
    struct loss_tally losses;
} writer;

static void warn_of_disk(const char *problem)
{
    writer.has_warned = true;
    recorder_warn("cannot write the trace in %s: %s; the program goes on, and launches are lost",
                  settings()->dir, problem);
}

static void submit_frame(void)
{
    struct frame *frame = output_frame();
    frame_take_losses(frame, &writer.losses);
    writer.slow_calls = writer.slow_hooks = 0;
    if (!output_submit() && frame_is_full(frame)) {
        frame_discard(frame, TRACE_LOSS_DISK, &writer.losses);
        warn_of_disk("the disk is too slow");
    }
}

static struct frame *frame_with_room(void)
{
    if (frame_is_full(output_frame()))
        submit_frame();
    return output_frame();
}

void emit_launch(const struct emitted_launch *launch)
{
    struct frame *frame = frame_with_room();
    struct trace_shape shape = launch->shape;
    struct trace_lane lane = launch->lane;
    launchers_note_device(lane.thread, lane.device);
    shape.name = frame_string(frame, launch->name);
    lane.range = frame_string(frame, launch->range);
    if (shape.name != TRACE_NO_ID && lane.range != TRACE_NO_ID) {
        struct trace_launch row = {
            .call_ns = launch->call_ns,
            .start_ns = launch->start_ns,
            .duration_ns = launch->duration_ns,
            .shape = trace_catalog_add_shape(frame->catalog, &shape),
            .lane = trace_catalog_add_lane(frame->catalog, &lane),
        };
        if (row.shape != TRACE_NO_ID && row.lane != TRACE_NO_ID &&
            trace_batch_add_launches(&frame->batch, &row, 1))
            return;
    }
    emit_loss(TRACE_LOSS_MEMORY, launch->call_ns, launch->call_ns, 1);
}

void emit_span(enum trace_span_kind kind, int64_t time_ns, int64_t duration_ns, uint32_t thread,
               const char *text)
{
    struct frame *frame = frame_with_room();
    struct trace_span row = {time_ns, duration_ns, kind, thread, frame_string(frame, text)};
    if (row.text != TRACE_NO_ID)
        trace_batch_add_spans(&frame->batch, &row, 1);
}

void emit_arguments(const char *kernel, struct trace_arguments row)
{
    struct frame *frame = frame_with_room();
    row.kernel = frame_string(frame, kernel);
    if (row.kernel != TRACE_NO_ID)
        trace_batch_add_arguments(&frame->batch, &row, 1);
}

void emit_node_sample(struct trace_node_sample row, const char *graph, const char *kernel)
{
    struct frame *frame = frame_with_room();

    row.graph = frame_string(frame, graph);
    row.kernel = frame_string(frame, kernel);
    if (row.graph != TRACE_NO_ID && row.kernel != TRACE_NO_ID)
        trace_batch_add_node_samples(&frame->batch, &row, 1);
}

void emit_loss(enum trace_loss_reason reason, int64_t from_ns, int64_t until_ns, int64_t launches)
{
    loss_tally_add(&writer.losses, &(struct trace_loss){from_ns, until_ns, reason, launches});
}

/* Returns the time by which a row of the frame names the stack. */
static int64_t add_stack(struct frame *frame, struct callsite *site, int64_t thread,
                         int64_t time_ns)
{
    if (!site)
        return TRACE_UNKNOWN;
    callsite_write(site, (uint32_t)thread, time_ns, &frame->batch, frame->catalog);
    return time_ns;
}

void emit_activity(struct trace_activity row, const char *symbol, struct callsite *site)
{
    struct frame *frame = frame_with_room();

    row.name = trace_catalog_add_string(frame->catalog, symbol, strcspn(symbol, "_"));
    row.stack_ns = add_stack(frame, site, row.thread, row.stack_ns);
    if (row.name != TRACE_NO_ID)
        trace_batch_add_activities(&frame->batch, &row, 1);
}

void emit_failure(struct trace_failure row, const char *kernel, const char *error,
                  struct callsite *site)
{
    struct frame *frame = frame_with_room();

    writer.has_calls = true;
    row.kernel = frame_string(frame, kernel);
    row.error = frame_string(frame, error);
    row.stack_ns = add_stack(frame, site, row.thread, row.time_ns);
    if (row.kernel != TRACE_NO_ID && row.error != TRACE_NO_ID)
        trace_batch_add_failures(&frame->batch, &row, 1);
}

size_t emit_activity_count(void)
{
    return output_frame()->batch.activities.count;
}

int64_t emit_last_overflow_ns(void)
{
    return writer.overflow_ns;
}

void emit_if_still_running(struct stream_head *head, const char *name, int64_t call_ns,
                           uint32_t thread)
{
    int64_t now_ns = recorder_now_ns();
    if (head->call_ns != call_ns) {
        *head = (struct stream_head){call_ns, now_ns, STILL_RUNNING_AFTER_NS};
    } else if (now_ns - head->since_ns >= head->patience_ns) {
        emit_span(TRACE_SPAN_STILL_RUNNING, call_ns, now_ns - call_ns, thread, name);
        head->patience_ns *= 2;
    }
}

static bool is_worth_a_span(int64_t duration_ns, uint32_t *spans_so_far)
{
    if (duration_ns < SLOW_CALL_NS << (*spans_so_far / SPANS_PER_DOUBLING))
        return false;
    ++*spans_so_far;
    return true;
}

static void accept_entry(const struct entry *entry)
{
    const struct call *call = &entry->call;
    int64_t preparing_ns = entry->delayed_ns ? call->call_ns - entry->delayed_ns : 0;
    int64_t calling_ns = entry->ended_ns - call->call_ns;

    if (is_worth_a_span(preparing_ns, &writer.slow_hooks))
        emit_span(TRACE_SPAN_RECORDER, entry->delayed_ns, preparing_ns, call->thread, NULL);
    if (call->source->has_only_notes) {
        call->source->accept(call);
        return;
    }
    writer.has_calls = true;
    writer.is_stopped = false;
    /* A copy may well block. */
    if (call->kernel && is_worth_a_span(calling_ns, &writer.slow_calls))
        emit_span(TRACE_SPAN_SLOW_CALL, call->call_ns, calling_ns, call->thread,
                  call->kernel->name);
    telemetry_note_call(call->thread);
    period_count(call->kernel);
    call->source->accept(call);
}

/* Returns whether the app has called since the last time. */
static bool drain(void)
{
    int64_t began_ns = recorder_now_ns();
    bool has_called = queues_drain(accept_entry) > 0;
    arguments_drain();
    uint64_t overflow = queues_take_overflow();
    if (overflow) {
        writer.overflow_ns = recorder_now_ns();
        emit_loss(TRACE_LOSS_QUEUE_FULL, writer.drained_ns, writer.overflow_ns, (int64_t)overflow);
    }
    writer.drained_ns = began_ns;
    return has_called;
}

static void collect(enum collect how)
{
    for (size_t i = 0; i < MAX_SOURCES && writer.sources[i] && !writer.is_stopped; i++)
        writer.sources[i]->collect(how);
    activity_source.collect(how);
    failure_source.collect(how);
}

static void end_frame(bool is_last)
{
    if (!writer.has_calls)
        return;
    arguments_collect(is_last);
    struct frame *frame = frame_with_room();
    telemetry_collect(&frame->batch, frame->catalog, is_last);
    callsite_collect(&frame->batch, frame->catalog);
    frame->is_last = is_last;
    submit_frame();
}

static void write_everything(void)
{
    int64_t deadline_ns = recorder_now_ns() + DISK_PATIENCE_NS;
    output_wait(deadline_ns);
    end_frame(true);
    if (!output_wait(deadline_ns))
        warn_of_disk("the disk is too slow");
}

static void serve(struct requests *requests, uint32_t made)
{
    if (requests->served != made) {
        requests->served = made;
        announce_change(&requests->served);
    }
}

/* Returns how long to pause. */
static int64_t run_round(int64_t *frame_due_ns)
{
    uint32_t flushes = writer.flushes.made, finals = writer.finals.made;
    bool is_busy = drain();
    int64_t now_ns = recorder_now_ns();
    if (finals != writer.finals.served) {
        collect(COLLECT_FINAL);
        writer.is_stopped = true;
        write_everything();
    } else if (now_ns >= *frame_due_ns) {
        *frame_due_ns = now_ns + FRAME_INTERVAL_NS;
        collect(COLLECT_ALL);
        end_frame(false);
    } else {
        collect(flushes != writer.flushes.served ? COLLECT_ALL : COLLECT_READY);
    }
    if (!writer.has_warned && output_error())
        warn_of_disk(output_error());
    serve(&writer.flushes, flushes);
    serve(&writer.finals, finals);
    return is_busy ? BUSY_PAUSE_NS : IDLE_PAUSE_NS;
}

static void *run_writer(void *unused)
{
    int64_t frame_due_ns = recorder_now_ns() + FRAME_INTERVAL_NS;
    for (bool is_ending_process = false;;) {
        uint32_t bell = writer.bell;
        int64_t pause_ns = run_round(&frame_due_ns);
        if (!is_ending_process && output_found_app_gone()) {
            is_ending_process = true;
            threads_end_process();
        }
        wait_for_change(&writer.bell, bell, writer.drained_ns + pause_ns);
    }
    return unused;
}

bool writer_start(void)
{
    memset(&writer, 0, sizeof writer);
    activity_rows_forget();
    failures_forget();
    writer.drained_ns = recorder_now_ns();
    return queues_start() && output_start() && recorder_spawn("kwatch-writer", run_writer, NULL);
}

void writer_add_source(const struct source *source)
{
    size_t i = 0;
    while (i < MAX_SOURCES - 1 && writer.sources[i] && writer.sources[i] != source)
        i++;
    writer.sources[i] = source;
}

bool writer_request(enum collect how, int64_t patience_ns)
{
    struct requests *requests = how == COLLECT_FINAL ? &writer.finals : &writer.flushes;
    int64_t deadline_ns = recorder_now_ns() + patience_ns;
    uint32_t ticket = ++requests->made;
    writer.bell++;
    announce_change(&writer.bell);
    for (uint32_t served; (int32_t)((served = requests->served) - ticket) < 0;) {
        if (wait_for_change(&requests->served, served, deadline_ns))
            continue;
        if (how == COLLECT_FINAL)
            recorder_warn("a driver did not answer in time; the trace lacks the last launches");
        return false;
    }
    return true;
}
