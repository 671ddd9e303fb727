/* What each launching thread makes known to the sampler: whether it is in a call, and when it last
 * launched. That takes two or three plain stores a call. */
#ifndef KWATCH_TELEMETRY_LAUNCHERS_H
#define KWATCH_TELEMETRY_LAUNCHERS_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct launcher {
    alignas(64) _Atomic int64_t launched_ns; /* when its last launch call returned, or 0 */
    _Atomic bool is_in_call;
    _Atomic bool is_taken;
    _Atomic uint32_t thread;
    _Atomic uint32_t device;  /* of its latest launch that the writer has seen */
    _Atomic uintptr_t handle; /* its pthread_t; 0 once it has ended */
};

/* A place for the calling thread. Past a thousand living threads, one that is not sampled. */
struct launcher *launcher_open(void);

/* When the thread ends. What it last did stays known until the place is needed again. */
void launcher_close(struct launcher *launcher);

static inline void launcher_set_in_call(struct launcher *launcher, bool is_in_call)
{
    atomic_store_explicit(&launcher->is_in_call, is_in_call, memory_order_release);
}

static inline void launcher_set_launched(struct launcher *launcher, int64_t now_ns)
{
    atomic_store_explicit(&launcher->launched_ns, now_ns, memory_order_relaxed);
}

/* For the writer. Quick when both are the same as last time. */
void launchers_note_device(uint32_t thread, uint32_t device);

/* All places that were ever taken. */
const struct launcher *launchers(size_t *count);

/* The pthread_t of the process's first thread, or of a living one that has made a call; else 0. */
uintptr_t launchers_handle_of(uint32_t thread);

/* False and 0 for a thread that has made no call, or has ended. */
bool launchers_is_in_call(uint32_t thread);
int64_t launchers_launched_ns(uint32_t thread);

void launchers_after_fork(void);

#endif
