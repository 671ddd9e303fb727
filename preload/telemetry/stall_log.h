/* Merges the samples of stalls into runs, and carries those from the sampler to the writer. */
#ifndef KWATCH_TELEMETRY_STALL_LOG_H
#define KWATCH_TELEMETRY_STALL_LOG_H

#include "preload/callsite/stack.h"

struct stall_sample {
    enum trace_activity_kind kind;
    uint32_t thread;
    const char *name; /* static, or NULL */
    struct stack stack;
};

/* A moment of a pause in launching, and the time before it that it stands for. */
struct stall_tick {
    int64_t paused_ns; /* since when nothing has been launched */
    int64_t now_ns, weight_ns;
};

/* Like samples of one pause. It belongs to the sampler until it is ended. */
struct stall_run;

/* Ends this pause's run, which may be NULL, unless the sample is like it. Returns the one that has
 * the sample, or NULL if there is no room. */
struct stall_run *stall_log_add(struct stall_run *run, const struct stall_sample *sample,
                                struct stall_tick tick);

/* Counts the tick as one more of the same. */
void stall_log_extend(struct stall_run *run, struct stall_tick tick);

/* Takes NULL too. */
void stall_log_end(struct stall_run *run);

/* For the writer. Adds the runs since the last frame, and each of their stacks once. */
void stall_log_collect(struct trace_batch *batch, struct trace_catalog *catalog, bool is_last);

void stall_log_after_fork(void);

#endif
