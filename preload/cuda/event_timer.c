#include "preload/cuda/event_timer.h"

#include "preload/cuda/event_pool.h"
#include "preload/cuda/launch.h"
#include "preload/cuda/stream_turn.h"
#include "preload/recorder/budget.h"

#include <stdlib.h>
#include <sys/queue.h>

/* What a pair adds to a launch, on the host or on the device, whichever is more. */
#define PAIR_COST_NS 4000

struct queued {
    struct call call;
    STAILQ_ENTRY(queued) link;
};

/* A stream with calls that have not been emitted. Only its oldest needs to be polled. */
struct stream {
    struct context *context;
    uint32_t number;
    struct stream_head head;
    STAILQ_HEAD(, queued) calls;
    LIST_ENTRY(stream) link;
};

static LIST_HEAD(, stream) streams;

static bool is_by_node(const struct launch *launch)
{
    return launch->kind == TRACE_GRAPH && launch->is_by_node;
}

static uint32_t expected_ns(const struct call *call)
{
    const struct launch *launch = launch_of(call);

    return launch_is_transfer(launch)
               ? budget_expect_transfer(launch->transfer.bytes, launch->transfer.has_host_end)
               : budget_expect_kernel(call->kernel);
}

void event_timer_start(struct call *call)
{
    struct launch *launch = launch_of(call);

    stream_turn_begin(launch->context, launch->stream, launch->kind == TRACE_COPY);
    recorder_stamp(call);
    if (!budget_admits(expected_ns(call), call->call_ns, PAIR_COST_NS) && !is_by_node(launch)) {
        launch->timer = TRACE_UNTIMED_BUDGET;
        return;
    }
    launch->pair = event_pair_take(launch->context);
    if (launch->pair && CU(cuEventRecord)(launch->pair->start, launch->stream) == CUDA_SUCCESS)
        return;
    if (launch->pair)
        event_pair_return(launch->context, launch->pair);
    launch->timer = TRACE_UNTIMED_FAILED;
}

void event_timer_stop(struct call *call, bool was_launched)
{
    struct launch *launch = launch_of(call);
    bool has_pair = launch->timer == TRACE_TIMER_EVENTS;
    bool is_closed = has_pair && was_launched &&
                     CU(cuEventRecord)(launch->pair->end, launch->stream) == CUDA_SUCCESS;

    bool was_alone = stream_turn_end();
    if (has_pair && !(is_closed && was_alone)) {
        event_pair_return(launch->context, launch->pair);
        launch->timer = TRACE_UNTIMED_FAILED;
    }
}

static void emit_untimed(const struct call *call, enum trace_timer why)
{
    launch_emit(call, why, TRACE_UNKNOWN, TRACE_UNKNOWN);
    launch_done(call);
}

static struct stream *find_stream(const struct call *call)
{
    uint32_t number = launch_stream_number(call);
    struct stream *stream;

    LIST_FOREACH (stream, &streams, link)
        if (stream->number == number && stream->context == launch_of(call)->context)
            return stream;
    return NULL;
}

static struct stream *add_stream(const struct call *call)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;

    stream->context = launch_of(call)->context;
    stream->number = launch_stream_number(call);
    STAILQ_INIT(&stream->calls);
    LIST_INSERT_HEAD(&streams, stream, link);
    return stream;
}

void event_timer_accept(const struct call *call)
{
    enum trace_timer timer = launch_of(call)->timer;
    struct stream *stream = find_stream(call);

    if (!stream && timer == TRACE_TIMER_EVENTS)
        stream = add_stream(call);
    struct queued *queued = stream ? malloc(sizeof *queued) : NULL;
    if (queued) {
        queued->call = *call;
        STAILQ_INSERT_TAIL(&stream->calls, queued, link);
    } else {
        emit_untimed(call, timer == TRACE_TIMER_EVENTS ? TRACE_UNTIMED_FAILED : timer);
    }
}

/* Its events made the replay longer, so it gets no time as a whole, and the excess is ours. */
static void emit_by_node(const struct call *call, int64_t start_ns, int64_t duration_ns)
{
    int64_t typical_ns = call->kernel->typical_ns;

    node_timer_emit(launch_of(call)->graph->node_timer, call);
    if (start_ns != TRACE_UNKNOWN && duration_ns > typical_ns)
        emit_span(TRACE_SPAN_RECORDER, start_ns + typical_ns, duration_ns - typical_ns,
                  call->thread, NULL);
    launch_emit(call, TRACE_UNTIMED_BUDGET, TRACE_UNKNOWN, TRACE_UNKNOWN);
}

/* False if the launch has not ended. */
static bool try_emit(const struct call *call, bool is_usable, bool is_final)
{
    const struct launch *launch = launch_of(call);
    int64_t duration_ns;

    if (launch->timer != TRACE_TIMER_EVENTS) {
        emit_untimed(call, launch->timer);
        return true;
    }
    CUresult result = is_usable
                          ? event_elapsed(launch->pair->start, launch->pair->end, &duration_ns)
                          : CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (result == CUDA_ERROR_NOT_READY && !is_final)
        return false;

    if (result == CUDA_SUCCESS && duration_ns >= 0) {
        int64_t start_ns =
            event_clock_time(event_pool_clock(launch->context), launch->pair->start, call->call_ns);
        if (is_by_node(launch)) {
            emit_by_node(call, start_ns, duration_ns);
        } else {
            budget_observe(call->kernel, duration_ns);
            launch_emit(call, TRACE_TIMER_EVENTS, start_ns, duration_ns);
        }
        launch_done(call);
    } else {
        emit_untimed(call, result == CUDA_ERROR_NOT_READY ? TRACE_UNTIMED_UNFINISHED
                                                          : TRACE_UNTIMED_FAILED);
    }
    if (!is_final)
        event_pair_return(launch->context, launch->pair);
    return true;
}

static void drain(struct stream *stream, bool may_ask, bool is_final)
{
    struct context *context = stream->context;
    bool is_usable =
        may_ask && !context->is_dead && CU(cuCtxPushCurrent_v2)(context->handle) == CUDA_SUCCESS;

    if (is_usable)
        event_clock_renew(event_pool_clock(context));
    for (struct queued *first;
         (first = STAILQ_FIRST(&stream->calls)) && try_emit(&first->call, is_usable, is_final);) {
        STAILQ_REMOVE_HEAD(&stream->calls, link);
        free(first);
    }
    if (is_usable)
        CU(cuCtxPopCurrent_v2)(&(CUcontext){0});
}

void event_timer_collect(enum collect how)
{
    if (LIST_EMPTY(&streams))
        return;
    bool is_held = contexts_try_hold();
    if (!is_held && how != COLLECT_FINAL)
        return;

    for (struct stream *stream = LIST_FIRST(&streams), *next; stream; stream = next) {
        next = LIST_NEXT(stream, link);
        drain(stream, is_held, how == COLLECT_FINAL);
        const struct queued *first = STAILQ_FIRST(&stream->calls);
        if (!first) {
            LIST_REMOVE(stream, link);
            free(stream);
        } else if (how == COLLECT_ALL && first->call.kernel) {
            emit_if_still_running(&stream->head, launch_name(&first->call), first->call.call_ns,
                                  first->call.thread);
        }
    }
    if (is_held)
        contexts_release();
}
