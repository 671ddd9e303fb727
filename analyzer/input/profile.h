/* Profilers list the device's work apart from the host's calls, in no useful order. This
 * gathers both, at 72 bytes a launch, and hands on launches in order, each with its call. */
#ifndef KWATCH_INPUT_PROFILE_H
#define KWATCH_INPUT_PROFILE_H

#include "analyzer/input/host/functions.h"
#include "analyzer/input/host/host.h"

/* What ties work to its call; any value that is the same in both, other than this. */
#define PROFILE_NO_CORRELATION TRACE_UNKNOWN

/* Each process numbers its streams from 0. Those of the next one on a GPU are this much higher. */
#define PROFILE_STREAMS_PER_PROCESS 1000000

struct profile_work {
    int64_t correlation;
    int64_t start_ns, duration_ns; /* if they are unknown or impossible, it counts as untimed */
    uint32_t device, stream;
    uint32_t flags; /* enum trace_lane_flag */
};

struct profile_call {
    int64_t correlation;
    struct thread_interval when;
    uint32_t process; /* 0 in a file of one */
    uint32_t stack;   /* as from host_add_stack(), or 0 */
    struct function function;
};

struct profile;

struct profile *profile_new(struct importer *importer);
void profile_free(struct profile *profile);

struct host *profile_host(struct profile *profile);

void profile_add_work(struct profile *profile, const struct profile_work *work,
                      const struct trace_shape *shape);

/* Forgets the work that was added. */
void profile_drop_work(struct profile *profile);
bool profile_has_kernels(const struct profile *profile);

/* `geometry`, unless NULL, has the grid, block and shared memory for work that lacks its own. */
void profile_add_call(struct profile *profile, const struct profile_call *call,
                      const struct trace_shape *geometry);

/* Gives the importer all launches and activities, and takes from it the facts of devices that have
 * none. Fails if there were launch calls, and no kernel has a record. */
void profile_finish(struct profile *profile, enum trace_timer timer);

#endif
