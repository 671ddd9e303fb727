/* The threads that take turns at launching on one device, and the one whose state explains why none
 * of them is launching. */
#ifndef KWATCH_TELEMETRY_TEAM_H
#define KWATCH_TELEMETRY_TEAM_H

#include "preload/callsite/python_runtime.h"
#include "preload/telemetry/thread_state.h"

/* Of more threads, those that launched last. */
#define MAX_MEMBERS 8

struct member {
    uint32_t thread;
    int64_t launched_ns;
    int64_t cpu_ns;
    int64_t ran_ns; /* when it was last found to have run */
    struct thread_state state;
    uintptr_t python; /* its state in the interpreter, or 0 */
};

/* All zeros at first. */
struct team {
    size_t count;
    /* From the last to launch. The process's first thread follows, if it is not among them. */
    struct member members[MAX_MEMBERS + 1];
};

/* At each tick. Returns when the device's last launch call ended, or 0 if none is known. */
int64_t team_gather(struct team *team, uint32_t device, int64_t now_ns);

bool team_is_in_call(const struct team *team);

struct explanation {
    uint32_t launcher; /* the launching thread that it is told of */
    struct member worker;
    struct member waiter; /* the same, or one that waits for it and may have a stack to show */
};

/* Between snapshot_begin() and snapshot_end(). False if all the threads have ended. */
bool team_explain(struct team *team, const struct python_runtime *runtime,
                  struct explanation *explanation);

#endif
