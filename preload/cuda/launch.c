#include "preload/cuda/launch.h"

#include "preload/callsite/schedule.h"
#include "preload/cuda/cupti_library.h"
#include "preload/cuda/cupti_timer.h"
#include "preload/cuda/device.h"
#include "preload/cuda/event_pool.h"
#include "preload/cuda/event_timer.h"
#include "preload/cuda/replay_load.h"
#include "preload/cuda/timer.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/failure.h"
#include "preload/recorder/handle_map.h"

#include <assert.h>
#include <errno.h>

static_assert(sizeof(struct launch) <= CALL_DETAIL_BYTES, "a launch must fit in a call");

/* Per-thread default streams are numbered from here by their thread's id, which is below 2^22. */
#define FIRST_PER_THREAD_STREAM 10000000

/* This thread's latest kernel or graph under CUPTI. */
static THREAD_LOCAL struct {
    CUstream stream;
    uint32_t correlation;
} latest;

static void accept_call(const struct call *call)
{
    const struct launch *launch = launch_of(call);

    if (launch->timer == TRACE_TIMER_CUPTI) {
        if (replay_load_is_heavy(call))
            timer_note_heavy_replays();
        cupti_timer_accept(call);
        return;
    }
    if (launch->loading_us) {
        int64_t loading_ns = launch->loading_us * MICROSECOND_NS;
        emit_span(TRACE_SPAN_LOADING, call->call_ns - loading_ns, loading_ns, call->thread, "");
    }
    event_timer_accept(call);
}

static void collect(enum collect how)
{
    /* Otherwise our calls would abort a capture that is under way in one of the app's threads. */
    static bool is_relaxed;
    if (!is_relaxed)
        is_relaxed = CU(cuThreadExchangeStreamCaptureMode)(
                         &(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED}) == CUDA_SUCCESS;

    timer_emit_change();
    cupti_timer_collect(how);
    event_timer_collect(how);
}

const struct source cuda_source = {.accept = accept_call, .collect = collect};

/* For when a thread changes its stream, or the timer has changed. */
__attribute__((cold, noinline)) static struct context *prepare_context(CUstream stream,
                                                                       enum trace_timer timer)
{
    recorder_expect_delay();
    int saved_errno = errno;
    struct context *context = context_of(stream);

    device_number(context->ordinal);
    if (timer == TRACE_TIMER_EVENTS && !context->events && !context->is_dead)
        event_pool_open(context);
    errno = saved_errno;
    return context;
}

struct call *launch_begin(enum trace_kind kind, uint32_t launches, CUstream stream, bool per_thread)
{
    static READ_MOSTLY atomic_bool is_resolved;
    CUstreamCaptureStatus capture;

    stream = stream_explicit_handle(stream, per_thread);
    if (!recorder_is_enabled(&cuda_source) || CU(cuStreamIsCapturing)(stream, &capture) ||
        capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return NULL;

    if (!is_resolved) {
        cuda_resolve_all();
        is_resolved = true;
    }
    /* CUPTI starts before the recorder, so that at exit it is torn down after it. */
    enum trace_timer timer = timer_current();
    struct call *call = recorder_begin_many(&cuda_source, launches);
    if (!call)
        return NULL;
    struct context *context = context_recall(stream);
    if (!context || (timer == TRACE_TIMER_EVENTS && !context->events))
        context = prepare_context(stream, timer);
    *launch_of(call) =
        (struct launch){.context = context, .stream = stream, .kind = kind, .timer = timer};
    return call;
}

/* Gets a stack, now and then, for a call that goes to the legacy default stream from another. It
 * may be the one that makes the other streams take turns. */
static void watch_legacy_stream(CUstream stream)
{
    static struct stratum crossings;
    static THREAD_LOCAL bool was_elsewhere;

    if (was_elsewhere && stream == CU_STREAM_LEGACY)
        recorder_enter_draw(&crossings);
    was_elsewhere = stream != CU_STREAM_LEGACY;
}

void launch_start(struct call *call)
{
    watch_legacy_stream(launch_of(call)->stream);
    if (launch_of(call)->timer == TRACE_TIMER_CUPTI) {
        recorder_stamp(call);
        cupti_correlation = 0;
    } else {
        event_timer_start(call);
    }
}

/* The call is NULL if it was not being recorded, as when an earlier kernel has ruined the context.
 */
__attribute__((cold, noinline)) static CUresult fail(struct call *call, CUresult result)
{
    enum trace_kind kind = call ? launch_of(call)->kind : TRACE_KERNEL;
    const char *name = call ? launch_name(call) : NULL, *error = NULL;
    int saved_errno = errno;

    if (call) {
        launch_done(call);
        recorder_cancel(call);
    }
    if (recorder_is_enabled(&cuda_source) && result != CUDA_ERROR_DEINITIALIZED) {
        CU(cuGetErrorName)(result, &error);
        failure_record(kind, name, error, (int)result);
    }
    errno = saved_errno;
    return result;
}

__attribute__((hot, flatten)) CUresult launch_end(struct call *call, CUresult result)
{
    if (!call)
        return result == CUDA_SUCCESS ? result : fail(NULL, result);

    struct launch *launch = launch_of(call);
    if (launch->timer == TRACE_TIMER_CUPTI) {
        launch->correlation = cupti_correlation;
        if (call->kernel) {
            latest.stream = launch->stream;
            latest.correlation = launch->correlation;
        }
    } else {
        event_timer_stop(call, result == CUDA_SUCCESS);
    }

    if (result != CUDA_SUCCESS)
        return fail(call, result);
    recorder_commit(call);
    return result;
}

void launch_note_synchronized(CUstream stream, bool per_thread)
{
    if (latest.stream == stream_explicit_handle(stream, per_thread))
        cupti_timer_note_ended(latest.correlation);
}

/* Streams are numbered in the order of their first use. A context stands for its default stream. */
uint32_t launch_stream_number(const struct call *call)
{
    static struct handle_map numbers = HANDLE_MAP_INIT;
    static uintptr_t count;
    const struct launch *launch = launch_of(call);

    if (launch->stream == CU_STREAM_PER_THREAD)
        return FIRST_PER_THREAD_STREAM + call->thread;
    const void *key = launch->stream == CU_STREAM_LEGACY ? (void *)launch->context : launch->stream;
    uintptr_t number = (uintptr_t)handle_map_find(&numbers, key);
    if (!number) {
        number = ++count;
        handle_map_put(&numbers, key, (void *)number);
    }
    return number;
}

const char *launch_name(const struct call *call)
{
    const struct launch *launch = launch_of(call);

    if (launch_is_transfer(launch))
        return launch->transfer.name;
    if (call->kernel)
        return call->kernel->name;
    return launch->kind == TRACE_GRAPH ? "graph" : UNNAMED_KERNEL;
}

struct emitted_launch launch_describe(const struct call *call, enum trace_timer timer)
{
    const struct launch *launch = launch_of(call);
    struct emitted_launch described = {
        .name = launch_name(call),
        .range = call->range,
        .shape.kind = launch->kind,
        .lane = {.device = device_number(launch->context->ordinal),
                 .stream = launch_stream_number(call),
                 .thread = call->thread,
                 .timer = timer},
        .call_ns = call->call_ns,
        .start_ns = TRACE_UNKNOWN,
        .duration_ns = TRACE_UNKNOWN,
    };

    if (launch->stream == CU_STREAM_LEGACY)
        described.lane.flags = TRACE_LANE_LEGACY_STREAM;
    if (launch_is_transfer(launch)) {
        described.shape.bytes = launch->transfer.bytes;
        described.lane.flags |= launch->transfer.memory;
    } else if (call->kernel && launch->kind == TRACE_GRAPH) {
        described.shape.code = call->kernel->code;
    } else if (call->kernel) {
        described.shape = function_shape(call->kernel, &launch->geometry);
    }
    return described;
}

static void emit_nodes(const struct graph *graph, struct emitted_launch *emitted)
{
    emitted->lane.timer = TRACE_UNTIMED_IN_GRAPH;
    emitted->lane.flags = TRACE_LANE_IN_GRAPH;
    emitted->start_ns = emitted->duration_ns = TRACE_UNKNOWN;
    for (uint32_t place = 0; place < graph->node_count; place++) {
        const struct graph_node *node = &graph->nodes[place];
        if (node->is_disabled)
            continue;
        emitted->name = node->kernel->name;
        emitted->shape = function_shape(node->kernel, &node->geometry);
        emit_launch(emitted);
    }
}

void launch_emit(const struct call *call, enum trace_timer timer, int64_t start_ns,
                 int64_t duration_ns)
{
    const struct launch *launch = launch_of(call);
    struct emitted_launch emitted = launch_describe(call, timer);

    emitted.start_ns = start_ns;
    emitted.duration_ns = duration_ns;
    emit_launch(&emitted);
    if (launch->kind == TRACE_GRAPH && launch->graph)
        emit_nodes(launch->graph, &emitted);
}

void launch_done(const struct call *call)
{
    const struct launch *launch = launch_of(call);

    if (launch->kind != TRACE_GRAPH)
        return;
    if (launch->is_by_node)
        node_timer_done(launch->graph->node_timer);
    graph_release(launch->graph);
}
