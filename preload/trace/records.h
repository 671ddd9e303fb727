/* What a trace holds. The recorder, the importers and the analyzer all speak in these records.
 *
 * Times are nanoseconds on one clock a run (CLOCK_MONOTONIC when recorded). Fields that name a
 * string, a shape or a lane are ids in a catalog (catalog.h); string 0 is "". */
#ifndef KWATCH_TRACE_RECORDS_H
#define KWATCH_TRACE_RECORDS_H

#include <stddef.h>
#include <stdint.h>

/* Stands in any int64_t field whose value was not recorded. */
#define TRACE_UNKNOWN INT64_MIN

enum trace_kind {
    TRACE_KERNEL,
    TRACE_GRAPH, /* one replay of a CUDA graph, timed as a whole */
    TRACE_COPY,
    TRACE_FILL,
    TRACE_KIND_COUNT
};

/* Where a launch's times come from, or why it has none. */
enum trace_timer {
    TRACE_TIMER_IMPORTED, /* a foreign file that does not say */
    TRACE_TIMER_CUPTI,
    TRACE_TIMER_EVENTS,
    TRACE_TIMER_OPENCL,
    TRACE_UNTIMED_BUDGET,     /* KWATCH_BUDGET left it out */
    TRACE_UNTIMED_IN_GRAPH,   /* its time is part of the TRACE_GRAPH launch before it */
    TRACE_UNTIMED_UNFINISHED, /* it had not ended when the recording did */
    TRACE_UNTIMED_FAILED,     /* the timer gave no usable time */
    TRACE_TIMER_COUNT
};

enum trace_code_flag {
    TRACE_CODE_OPTIMIZED = 1,
    TRACE_CODE_DEBUG = 2, /* built with -G or -cl-opt-disable. With neither flag, it is unknown */
    TRACE_CODE_FROM_PTX = 4, /* the driver compiled it, or took it from its cache of such code */
};

/* What a kernel was compiled to. 0 stands for unknown, except in the sizes. */
struct trace_code {
    uint64_t hash;         /* of the module or program that holds the kernel */
    uint64_t options_hash; /* of OpenCL build options */
    uint32_t registers;    /* a thread */
    uint32_t local_bytes;  /* a thread: spills and stack */
    uint32_t toolkit;      /* the compiler's release, as 13000 for 13.0 */
    uint32_t architecture; /* as 90 for sm_90 */
    uint32_t flags;        /* enum trace_code_flag */
    uint32_t ptx_target;   /* with TRACE_CODE_FROM_PTX, the architecture that the PTX was for */
};

/* What was launched. There is no padding, so shapes compare and hash as bytes. */
struct trace_shape {
    struct trace_code code;
    uint64_t bytes; /* moved by a copy or a fill */
    uint32_t name;  /* string: as the driver spells it; "HtoD" and its like for a copy */
    uint32_t kind;  /* enum trace_kind */
    /* For OpenCL, grid counts work-groups and block is the local size. Where the app leaves the
     * local size to the runtime, block is 0 and grid is the global size. */
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;  /* a block, static and dynamic */
    uint32_t blocks_per_sm; /* the driver's own occupancy figure; 0 if unknown */
};

enum trace_lane_flag {
    TRACE_LANE_IN_GRAPH = 1,  /* a node of a graph: call_ns is that of the replay */
    TRACE_LANE_UNORDERED = 2, /* an out-of-order OpenCL queue */
    /* What a copy's host memory is. With neither, it has none or that is unknown. */
    TRACE_LANE_PAGEABLE = 4,
    TRACE_LANE_PINNED = 8,
    TRACE_LANE_LEGACY_STREAM = 16, /* CUDA's legacy default stream */
};

/* Where a launch came from, where it ran and how it was timed. No padding. */
struct trace_lane {
    uint32_t device; /* as in the facts and the GPU samples; from 0 */
    uint32_t stream;
    uint32_t thread; /* 0 if unknown */
    uint32_t range;  /* string: the innermost NVTX range */
    uint32_t timer;  /* enum trace_timer */
    uint32_t flags;  /* enum trace_lane_flag */
};

struct trace_launch {
    int64_t call_ns; /* when the host entered the launch call */
    int64_t start_ns;
    int64_t duration_ns; /* TRACE_UNKNOWN exactly when the lane's timer is TRACE_UNTIMED_* */
    uint32_t shape;
    uint32_t lane;
};

struct trace_gpu_sample {
    int64_t time_ns;
    int64_t device;
    int64_t sm_mhz;
    int64_t mem_mhz;
    int64_t temp_c;
    int64_t power_mw;
    int64_t reasons;   /* NVML's mask of clock event reasons */
    int64_t processes; /* on the device, ours included */
};

/* Running totals of a thread that launches. */
struct trace_host_sample {
    int64_t time_ns;
    int64_t thread;
    int64_t cpu_ns;
    int64_t run_queue_ns; /* ready to run, with no core to run on */
    int64_t throttled_ns; /* its cgroup, by the CPU quota */
};

enum trace_span_kind {
    TRACE_SPAN_JIT,           /* the driver compiled device code */
    TRACE_SPAN_LOADING,       /* the driver loaded a module or a function */
    TRACE_SPAN_SLOW_CALL,     /* a launch call took unusually long to return */
    TRACE_SPAN_RECORDER,      /* kwatch or its timer held the app up, as when starting */
    TRACE_SPAN_TIMER_CHANGE,  /* text says why */
    TRACE_SPAN_STILL_RUNNING, /* text names a kernel, called at time_ns, that has not ended */
    TRACE_SPAN_KIND_COUNT
};

/* Something that happened on the host. */
struct trace_span {
    int64_t time_ns;
    int64_t duration_ns;
    int64_t kind; /* enum trace_span_kind */
    int64_t thread;
    int64_t text; /* string */
};

/* As a stack frame's build id: the module is a Python file, and the offset its line. */
#define TRACE_PYTHON_FRAME "python"
/* As the start of one: the rest names the function, and the offset is not the module's own. */
#define TRACE_NAMED_FRAME "function "

/* One frame of the host stack of a launch or an activity.
 * A stack is a run of these, from depth 0, the innermost. */
struct trace_stack_frame {
    int64_t call_ns;
    int64_t thread;
    int64_t kernel;   /* string: its name; 0 for a copy, a fill or an activity */
    int64_t stall_ns; /* the host stall before the launch that caused the capture, or 0 */
    int64_t depth;
    int64_t module;   /* string: its path */
    int64_t build_id; /* string: in hexadecimal */
    int64_t offset;   /* of the return address, in the module's own addresses */
};

/* The length of the stack that begins at the first of some rows. */
static inline size_t trace_stack_depth(const struct trace_stack_frame *rows, size_t count)
{
    size_t depth = 1;

    while (depth < count && rows[depth].depth != 0)
        depth++;
    return depth;
}

enum trace_activity_kind {
    /* Calls into the driver, each counted and timed. The name is the function's. */
    TRACE_ACTIVITY_SYNC,       /* a wait for the device */
    TRACE_ACTIVITY_COPY,       /* a copy that held its caller until it was done */
    TRACE_ACTIVITY_ALLOCATION, /* or freeing */
    TRACE_ACTIVITY_COMPILE,    /* building or loading code; capturing or instantiating a graph */
    /* Seen in samples, outside such calls and while nothing was being launched. */
    TRACE_ACTIVITY_RUNNING,
    TRACE_ACTIVITY_SLEEPING, /* the name is the system call's, if that is known */
    TRACE_ACTIVITY_GIL,      /* waiting for Python's lock; the stack is that of its holder */
    TRACE_ACTIVITY_GC,       /* Python's collector ran; the stack is that of its thread */
    TRACE_ACTIVITY_INPUT,    /* another tool says that it waited for a data loader */
    TRACE_ACTIVITY_KIND_COUNT
};

/* What a launching thread did besides launching: one call, many short calls of one function, or a
 * run of like samples. */
struct trace_activity {
    int64_t time_ns;
    int64_t duration_ns; /* from the start of the first to the end of the last */
    int64_t busy_ns;     /* the part of that which was spent so */
    int64_t count;       /* of calls or samples; 0 where another tool timed it, and no call began */
    int64_t kind;        /* enum trace_activity_kind */
    int64_t thread;
    int64_t name;     /* string */
    int64_t stack_ns; /* the call_ns of a stack of this thread in the same frame, or unknown */
};

enum trace_arguments_kind {
    TRACE_ARGUMENTS_SAMPLED, /* in this time, those in the masks had more than one value */
    TRACE_ARGUMENTS_CHANGED, /* at a moment in this time, one of their usual values came or went */
    TRACE_ARGUMENTS_KIND_COUNT
};

#define TRACE_MAX_ARGUMENTS 64

/* What a sample of the launches of one kernel, in one size, showed of their arguments. The values
 * are never recorded. Bit 0 of a mask is the first argument; a struct can be in both masks. */
struct trace_arguments {
    int64_t time_ns; /* of the launches' calls */
    int64_t duration_ns;
    int64_t kind;    /* enum trace_arguments_kind */
    int64_t kernel;  /* string: its name */
    int64_t blocks;  /* of the grid */
    int64_t samples; /* 0 for a change */
    int64_t numbers; /* a mask of those that differed in anything but an address */
    int64_t addresses;
};

/* Launches of one thread that the driver refused with the same error. They never ran. */
struct trace_failure {
    int64_t time_ns;
    int64_t duration_ns; /* from the first to the last */
    int64_t count;
    int64_t kind; /* enum trace_kind */
    int64_t thread;
    int64_t kernel;   /* string: as a shape's name; 0 if unknown */
    int64_t error;    /* string: as CL_INVALID_WORK_GROUP_SIZE */
    int64_t stack_ns; /* as an activity's */
};

/* One kernel's time in a replay of a graph whose other replays are timed as a whole. It holds some
 * microseconds of the timer's own, so it compares only with its like. */
struct trace_node_sample {
    int64_t time_ns; /* of the replay's call */
    int64_t duration_ns;
    int64_t graph;  /* string: the name of the replay's launch */
    int64_t place;  /* among the graph's kernels, from 0 */
    int64_t kernel; /* string */
};

enum trace_loss_reason {
    TRACE_LOSS_QUEUE_FULL, /* the app outran the writer */
    TRACE_LOSS_TIMER,      /* CUPTI dropped records */
    TRACE_LOSS_DISK,       /* the disk was full, slow or unwritable */
    TRACE_LOSS_MEMORY,
    TRACE_LOSS_DAMAGE, /* found by the reader: a frame is damaged or missing */
    TRACE_LOSS_REASON_COUNT
};

/* A hole: launches of this interval are missing. */
struct trace_loss {
    int64_t from_ns;
    int64_t until_ns;
    int64_t reason;   /* enum trace_loss_reason */
    int64_t launches; /* 0 for damage whose extent cannot be told */
};

#define TRACE_WHOLE_RUN (-1)

/* A property of the run or of a device. facts.h has the keys. A later value replaces an earlier. */
struct trace_fact {
    int64_t device; /* or TRACE_WHOLE_RUN */
    int64_t key;    /* string */
    int64_t value;  /* string */
};

/* The tables of a batch, as X(row type, member). */
#define TRACE_TABLES(X) X(struct trace_launch, launches) TRACE_SIDE_TABLES(X)
#define TRACE_SIDE_TABLES(X)                  \
    X(struct trace_gpu_sample, gpu_samples)   \
    X(struct trace_host_sample, host_samples) \
    X(struct trace_span, spans)               \
    X(struct trace_stack_frame, stack_frames) \
    X(struct trace_loss, losses)              \
    X(struct trace_fact, facts)               \
    X(struct trace_activity, activities)      \
    X(struct trace_arguments, arguments)      \
    X(struct trace_failure, failures)         \
    X(struct trace_node_sample, node_samples)

#endif
