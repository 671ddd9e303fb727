#include "preload/cuda/node_timer.h"

#include "preload/cuda/aside.h"
#include "preload/cuda/event_pool.h"
#include "preload/cuda/graph.h"
#include "preload/cuda/timer.h"
#include "preload/recorder/budget.h"
#include "preload/recorder/emit.h"
#include "preload/recorder/threads.h"

#include <errno.h>
#include <stdlib.h>

/* What an event between two nodes adds to a replay. */
#define NODE_COST_NS 6000
/* The part of the budget that goes to such replays. */
#define BUDGET_PART 0.4
/* Replays from one to the next, on average: they then stay out of the 99th percentile. */
#define LEAST_PERIOD 128
/* Of all graphs together: those that are copied, and those that have a second instance. */
#define MOST_COPIED_NODES 65536
#define MOST_TIMED_NODES 8192
/* Copying adds a tenth to an instantiation. An app that keeps making new graphs is spared that. */
#define MOST_UNUSED_COPIES 256
/* An instance takes some megabytes, which must not be the last that the app needs. */
#define LEAST_FREE_BYTES (256 << 20)
/* A later driver may change a graph by calls that we do not hook. */
#define NEWEST_KNOWN_MAJOR 13

struct timed_node {
    struct event_pair *pair;     /* its end follows the node */
    const struct kernel *kernel; /* NULL for a copy or a fill */
};

/* The app uses a graph from one thread at a time. The writer reads only while is_out. */
struct node_timer {
    CUgraph copy; /* until the instance is made from it */
    CUgraphExec instance;
    uint64_t flags;
    struct context *context;
    const void *stream; /* the only one that it has run on */
    int64_t replays_left;
    atomic_bool is_out;
    size_t count;
    struct timed_node *nodes; /* the first pair's start precedes them all */
};

static _Atomic size_t copied_nodes, timed_nodes, unused_copies;

static bool reserve(_Atomic size_t *used, size_t count, size_t most)
{
    if (atomic_fetch_add(used, count) + count <= most)
        return true;
    *used -= count;
    return false;
}

/* These three flags make no difference to a graph that allocates nothing, or are passed on. */
static bool can_be_copied(uint64_t flags)
{
    int version = 0;

    CU(cuDriverGetVersion)(&version);
    return version / 1000 <= NEWEST_KNOWN_MAJOR && CU_HAS(cuGraphNodeGetDependencies_v2) &&
           !(flags & ~(uint64_t)(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                                 CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD |
                                 CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY));
}

struct node_timer *node_timer_new(CUgraph source, uint64_t flags)
{
    struct node_timer timer = {.flags = flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY,
                               .context = context_current(),
                               .replays_left = LEAST_PERIOD};

    if (!timer_may_have_budget() || unused_copies > MOST_UNUSED_COPIES || !timer.context ||
        !can_be_copied(flags) || CU(cuGraphGetNodes)(source, NULL, &timer.count) ||
        !reserve(&copied_nodes, timer.count, MOST_COPIED_NODES))
        return NULL;

    struct node_timer *kept = malloc(sizeof *kept);
    if (kept && CU(cuGraphClone)(&timer.copy, source) == CUDA_SUCCESS) {
        *kept = timer;
        return kept;
    }
    copied_nodes -= timer.count;
    free(kept);
    return NULL;
}

static void drop_copy(struct node_timer *timer)
{
    if (!timer->context->is_dead)
        CU(cuGraphDestroy)(timer->copy);
    timer->copy = NULL;
    copied_nodes -= timer->count;
}

void node_timer_retire(struct node_timer *timer)
{
    if (timer && timer->copy) {
        unused_copies++;
        drop_copy(timer);
    }
    if (timer && timer->instance) {
        if (!timer->context->is_dead)
            CU(cuGraphExecDestroy)(timer->instance);
        timer->instance = NULL;
    }
}

void node_timer_free(struct node_timer *timer)
{
    if (timer && timer->nodes) {
        for (size_t i = 0; i < timer->count && timer->nodes[i].pair; i++)
            event_pair_return(timer->context, timer->nodes[i].pair);
        timed_nodes -= timer->count;
        free(timer->nodes);
    }
    free(timer);
}

/* The driver keeps the replays of one instance in order, even on different streams. */
void node_timer_note_stream(struct node_timer *timer, CUstream stream)
{
    static THREAD_LOCAL char own_stream;
    const void *key = stream == CU_STREAM_PER_THREAD ? (void *)&own_stream : stream;

    if (!timer || timer->stream == key)
        return;
    CUstreamCaptureStatus capture;
    if (timer->is_out && CU(cuStreamIsCapturing)(stream, &capture) == CUDA_SUCCESS &&
        capture == CU_STREAM_CAPTURE_STATUS_NONE)
        CU(cuStreamWaitEvent)(stream, timer->nodes[timer->count - 1].pair->end, 0);
    if (timer->stream)
        node_timer_retire(timer);
    timer->stream = key;
}

/* Whether the node waits for that one alone; with NULL, for none. */
static bool follows(CUgraphNode node, CUgraphNode before)
{
    CUgraphNode found[2] = {0};
    uint64_t edges[2];
    size_t count = 2;

    return CU(cuGraphNodeGetDependencies_v2)(node, found, (void *)edges, &count) == CUDA_SUCCESS &&
           count == (before != NULL) && found[0] == before;
}

static bool add_event(CUgraph graph, CUevent event, CUgraphNode after, CUgraphNode before)
{
    CUgraphNode node;

    return CU(cuGraphAddEventRecordNode)(&node, graph, &after, after != NULL, event) ==
               CUDA_SUCCESS &&
           (!before || CU(cuGraphAddDependencies)(graph, &node, &before, 1) == CUDA_SUCCESS);
}

static bool add_events(struct node_timer *timer, const CUgraphNode *handles)
{
    for (size_t i = 0; i < timer->count; i++)
        if (!follows(handles[i], i ? handles[i - 1] : NULL))
            return false;
    for (size_t i = 0; i < timer->count; i++) {
        struct timed_node *node = &timer->nodes[i];

        node->kernel = graph_kernel_of(timer->context, handles[i]);
        node->pair = event_pair_take(timer->context);
        if (!node->pair || !add_event(timer->copy, node->pair->end, handles[i], handles[i + 1]))
            return false;
    }
    return add_event(timer->copy, timer->nodes[0].pair->start, NULL, handles[0]);
}

static void instantiate(struct node_timer *timer)
{
    size_t free_bytes = 0, count = timer->count;
    CUgraphExec instance;

    if (CU(cuMemGetInfo_v2)(&free_bytes, &(size_t){0}) || free_bytes < LEAST_FREE_BYTES ||
        !reserve(&timed_nodes, count, MOST_TIMED_NODES))
        return;
    if (!(timer->nodes = calloc(count, sizeof *timer->nodes))) {
        timed_nodes -= count;
        return;
    }

    CUgraphNode *handles = calloc(count + 1, sizeof(CUgraphNode));
    struct graph_call call = {
        GRAPH_CALL(cuGraphInstantiateWithFlags, &instance, timer->copy, (void *)timer->flags)};
    if (handles && CU(cuGraphGetNodes)(timer->copy, handles, &count) == CUDA_SUCCESS &&
        add_events(timer, handles) && call_aside(call) == CUDA_SUCCESS)
        timer->instance = instance;
    free(handles);
}

/* Unless the thread is relaxed, our calls could abort a capture on some other stream. */
__attribute__((cold, noinline)) static void prepare(struct node_timer *timer,
                                                    const struct context *context)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    int saved_errno = errno;

    recorder_expect_delay();
    CU(cuThreadExchangeStreamCaptureMode)(&mode);
    if (context == timer->context && context == context_current())
        instantiate(timer);
    drop_copy(timer);
    CU(cuThreadExchangeStreamCaptureMode)(&mode);
    errno = saved_errno;
}

bool node_timer_claim(struct node_timer *timer, struct context *context, uint32_t typical_ns)
{
    double budget = budget_share();

    if (!timer || budget <= 0 || --timer->replays_left > 0)
        return false;

    /* By chance, so as not to fall in step with the program. */
    double period = (double)timer->count * NODE_COST_NS / (BUDGET_PART * budget * typical_ns + 1);
    int64_t mean = typical_ns && period > LEAST_PERIOD ? (int64_t)period : LEAST_PERIOD;
    timer->replays_left = mean / 2 + recorder_now_ns() % mean;
    if (timer->copy && typical_ns)
        prepare(timer, context);
    return timer->instance && !atomic_exchange(&timer->is_out, true);
}

bool node_timer_launch(struct node_timer *timer, CUstream stream)
{
    if (CU(cuGraphLaunch)(timer->instance, stream) == CUDA_SUCCESS)
        return true;
    node_timer_retire(timer);
    return false;
}

void node_timer_done(struct node_timer *timer)
{
    timer->is_out = false;
}

void node_timer_emit(const struct node_timer *timer, const struct call *call)
{
    struct trace_node_sample row = {.time_ns = call->call_ns};
    CUevent before = timer->nodes[0].pair->start;

    for (const struct timed_node *node = timer->nodes; node < timer->nodes + timer->count; node++) {
        if (node->kernel &&
            event_elapsed(before, node->pair->end, &row.duration_ns) == CUDA_SUCCESS &&
            row.duration_ns >= 0)
            emit_node_sample(row, call->kernel->name, node->kernel->name);
        row.place += node->kernel != NULL;
        before = node->pair->end;
    }
}
