/* The threads that take turns at launching on one device, and the one whose state explains why none
 * of them is launching. */
#ifndef KWATCH_TELEMETRY_TEAM_H
#define KWATCH_TELEMETRY_TEAM_H

#include "preload/callsite/python_runtime.h"
#include "preload/recorder/clock.h"
#include "preload/telemetry/thread_state.h"

/* Shorter pauses are the everyday work between launches. */
#define MIN_PAUSE_NS (500 * MICROSECOND_NS)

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

/* Whether one of its threads is in a call, or has only just launched. */
bool team_is_calling(const struct team *team, int64_t now_ns);

struct explanation {
    uint32_t launcher;    /* the launching thread that it is told of */
    struct member waiter; /* the member that has the work */
    struct member worker; /* the same, or a thread that it joins or whose mutex it wants */
};

/* Between snapshot_begin() and snapshot_end(). False if all the threads have ended. */
bool team_explain(struct team *team, const struct python_runtime *runtime,
                  struct explanation *explanation);

#endif
