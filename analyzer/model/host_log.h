/* What the launching threads did through a run, besides launching, in bounded memory. */
#ifndef KWATCH_MODEL_HOST_LOG_H
#define KWATCH_MODEL_HOST_LOG_H

#include "analyzer/model/activity.h"
#include "analyzer/symbols/blame.h"

/* A stretch of time, part of which a thread spent in one activity. */
struct spell {
    int64_t from_ns;
    float length_ns, busy_ns;
    float count;    /* of calls or samples */
    float variance; /* of busy_ns, which samples only estimate */
    uint32_t activity, thread;
};

/* All zeros is an empty one. */
struct host_log {
    LIST(struct activity) activities;
    LIST(struct spell) spells;
    LIST(size_t) latest; /* by activity: where its last spell was put */
    LIST(uint32_t) threads;
    int64_t grain_ns; /* short spells that are closer have been joined */

    struct trace_catalog *keys; /* its string i + 1 is the key of activity i */
    struct blame *blame;
};

void host_log_add(struct host_log *log, const struct trace_batch *batch,
                  const struct trace_catalog *catalog);
void host_log_free(struct host_log *log);

#endif
