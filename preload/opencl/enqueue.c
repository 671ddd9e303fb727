#include "preload/opencl/enqueue.h"

#include "preload/opencl/errors.h"
#include "preload/opencl/kernels.h"
#include "preload/opencl/receipts.h"
#include "preload/opencl/release.h"
#include "preload/recorder/activity.h"
#include "preload/recorder/budget.h"
#include "preload/recorder/failure.h"
#include "preload/recorder/threads.h"

#include <string.h>

/* What a profiled event adds to a launch, for the budget: on NVIDIA's runtime, and on PoCL. */
#define GPU_EVENT_COST_NS 8000
#define CPU_EVENT_COST_NS 1000

/* Often enough, and it keeps the app's threads off the cache lines that the releases change. */
#define CALLS_PER_RELEASE_CHECK 128

static void keep_pace(void)
{
    static THREAD_LOCAL unsigned calls;
    recorder_keep_pace();
    if (++calls % CALLS_PER_RELEASE_CHECK == 0)
        release_wait_if_behind();
}

void enqueue_begin(struct enqueue *enqueue, cl_command_queue queue, enum trace_kind kind,
                   cl_kernel kernel, cl_event *event)
{
    *enqueue = (struct enqueue){.event = event, .command.kind = kind};
    struct call *call = recorder_begin(&opencl_source);
    if (!call)
        return;
    recorder_expect_delay();
    struct command *command = &enqueue->command;
    const struct route *route = opencl_route(queue);
    if (route && kind == TRACE_KERNEL)
        call->kernel = opencl_kernel(kernel, route->device_id, &command->shared_bytes);
    if (!route || (kind == TRACE_KERNEL && !call->kernel)) {
        recorder_cancel(call);
        return;
    }
    enqueue->call = call;
    command->stream = route->stream;
    command->device = route->device;
    command->flags = route->is_unordered ? TRACE_LANE_UNORDERED : 0;

    keep_pace();
    recorder_stamp(call);
    uint32_t cost_ns = route->device->is_gpu ? GPU_EVENT_COST_NS : CPU_EVENT_COST_NS;
    if (!route->is_profiled)
        command->timer = TRACE_UNTIMED_FAILED;
    else if (!budget_admits(budget_expect_kernel(call->kernel), call->call_ns, cost_ns))
        command->timer = TRACE_UNTIMED_BUDGET;
    else
        command->timer = TRACE_TIMER_OPENCL;
    if (command->timer == TRACE_TIMER_OPENCL && !event)
        enqueue->event = &command->event;
}

static void fail(const struct enqueue *enqueue, cl_int status)
{
    static const char *const names[TRACE_KIND_COUNT] = {
        [TRACE_COPY] = "copy", [TRACE_FILL] = "fill"};
    enum trace_kind kind = enqueue->command.kind;
    const struct kernel *kernel = enqueue->call ? enqueue->call->kernel : NULL;

    if (enqueue->call)
        recorder_cancel(enqueue->call);
    failure_record(kind, kernel ? kernel->name : names[kind], opencl_error_name(status), status);
}

bool enqueue_succeeded(struct enqueue *enqueue, cl_int status)
{
    if (status != CL_SUCCESS)
        fail(enqueue, status);
    return enqueue->call && status == CL_SUCCESS;
}

static cl_int after_waiting(cl_int status)
{
    if (!opencl_is_recorded())
        return status;
    receipts_fill();
    /* A library's destructor runs just before the runtime's own, with no time for the writer. */
    if (recorder_is_ending())
        opencl_settle();
    return status;
}

void enqueue_commit(struct enqueue *enqueue)
{
    struct command *command = &enqueue->command;
    if (command->timer == TRACE_TIMER_OPENCL && enqueue->event != &command->event &&
        CL(clRetainEvent)(*enqueue->event) == CL_SUCCESS)
        command->event = *enqueue->event;
    if (command->timer == TRACE_TIMER_OPENCL && !command->event)
        command->timer = TRACE_UNTIMED_FAILED;
    if (command->event && !(command->flags & TRACE_LANE_UNORDERED))
        command->ticket = receipt_open(command->stream, command->event);
    memcpy(enqueue->call->detail, command, sizeof *command);
    recorder_commit(enqueue->call);
    if (command->kind == TRACE_COPY)
        after_waiting(CL_SUCCESS);
}

EXPORT cl_int clFinish(cl_command_queue command_queue)
{
    struct stream *stream = opencl_stream(command_queue);
    int64_t called_ns = stream ? recorder_now_ns() : 0;
    cl_int status = TIMED(SYNC, clFinish, CL(clFinish)(command_queue));
    if (stream && status == CL_SUCCESS)
        atomic_store_explicit(&stream->finished_ns, called_ns, memory_order_relaxed);
    return after_waiting(status);
}

EXPORT cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    return after_waiting(TIMED(SYNC, clWaitForEvents, CL(clWaitForEvents)(num_events, event_list)));
}
