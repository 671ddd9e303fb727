#include "preload/cuda/replay_load.h"

#include "preload/cuda/launch.h"
#include "preload/cuda/timer.h"
#include "preload/recorder/clock.h"

/* What CUPTI adds to a replay for each of its kernels, nearly all of it in the launch call. */
#define NODE_COST_NS 1000
#define MOST_COST 0.03
/* More than a program replays while it is capturing its graphs. */
#define STRETCH_NS (50 * MILLISECOND_NS)
#define LEAST_REPLAYS 64

bool replay_load_is_heavy(const struct call *call)
{
    static struct {
        int64_t from_ns, replays, nodes, kernels;
    } stretch;
    static const struct context *first;
    const struct launch *launch = launch_of(call);

    /* A kernel on one device may wait for a launch on another, which detaching would hold up. */
    if (!first)
        first = launch->context;
    if (launch->context->ordinal != first->ordinal)
        timer_stay_attached();

    stretch.kernels += launch->kind == TRACE_KERNEL;
    if (launch->kind != TRACE_GRAPH || !launch->graph)
        return false;
    if (stretch.replays++ == 0) {
        stretch.from_ns = call->call_ns;
        stretch.nodes = stretch.kernels = 0;
    }
    stretch.nodes += launch->graph->enabled_count;

    int64_t length_ns = call->call_ns - stretch.from_ns;
    if (stretch.replays < LEAST_REPLAYS || length_ns < STRETCH_NS)
        return false;
    stretch.replays = 0;
    return stretch.nodes > stretch.kernels &&
           (double)stretch.nodes * NODE_COST_NS > MOST_COST * (double)length_ns;
}
