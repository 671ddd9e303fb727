/* A CUDA launch, copy or fill on its way from a hook to the trace. */
#ifndef KWATCH_CUDA_LAUNCH_H
#define KWATCH_CUDA_LAUNCH_H

#include "preload/cuda/graph.h"
#include "preload/recorder/emit.h"
#include "preload/recorder/recorder.h"

/* The detail of a call. */
struct launch {
    struct context *context;
    CUstream stream; /* never NULL: the default streams go by their explicit handles */
    union {
        struct geometry geometry; /* TRACE_KERNEL */
        struct {                  /* TRACE_GRAPH */
            struct graph *graph;  /* holds a reference; NULL if unknown */
            bool is_by_node;      /* it has claimed the graph's node timer */
        };
        struct { /* TRACE_COPY and TRACE_FILL */
            const char *name;
            uint64_t bytes;
            bool is_batch; /* so CUPTI may give it several records */
            bool has_host_end;
            uint8_t memory; /* TRACE_LANE_PAGEABLE, TRACE_LANE_PINNED or 0 */
        } transfer;
    };
    union {
        uint32_t correlation;    /* TRACE_TIMER_CUPTI */
        struct event_pair *pair; /* TRACE_TIMER_EVENTS */
    };
    uint32_t loading_us; /* how long its code took to load, just before the call */
    uint8_t kind;        /* enum trace_kind */
    uint8_t timer;       /* enum trace_timer */
} __attribute__((may_alias));

static inline struct launch *launch_of(const struct call *call)
{
    return (struct launch *)call->detail;
}

static inline bool launch_is_transfer(const struct launch *launch)
{
    return launch->kind == TRACE_COPY || launch->kind == TRACE_FILL;
}

/* For hooks: begin, fill in what is launched, start, call the driver, end.
 * Begin gives NULL when the call is not to be recorded, as under stream capture; end accepts that.
 */
struct call *launch_begin(enum trace_kind kind, uint32_t launches, CUstream stream,
                          bool per_thread);
void launch_start(struct call *call);
CUresult launch_end(struct call *call, CUresult result);

/* The app has waited for all the work on a stream. */
void launch_note_synchronized(CUstream stream, bool per_thread);

/* Defines the hooks of a function and of its twin for the per-thread default stream.
 * `begin` yields the started call; it may use the parameters and `per_thread`. */
#define LAUNCH_HOOKS(symbol, twin_suffix, parameters, arguments, begin) \
    LAUNCH_HOOK(symbol, false, parameters, arguments, begin)            \
    LAUNCH_HOOK(symbol##twin_suffix, true, parameters, arguments, begin)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LAUNCH_HOOK(symbol, is_twin, parameters, arguments, begin) \
    EXPORT CUresult symbol parameters                              \
    {                                                              \
        const bool per_thread = is_twin;                           \
        struct call *call = begin;                                 \
        return launch_end(call, CU(symbol) arguments);             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* For timers, on the writer thread. */

const char *launch_name(const struct call *call);
uint32_t launch_stream_number(const struct call *call);

/* All that the hook knew, with no times. */
struct emitted_launch launch_describe(const struct call *call, enum trace_timer timer);

/* Emits a call as one launch. A graph is followed by its kernels, with no times of their own. */
void launch_emit(const struct call *call, enum trace_timer timer, int64_t start_ns,
                 int64_t duration_ns);

/* Releases what the call holds. */
void launch_done(const struct call *call);

#endif
