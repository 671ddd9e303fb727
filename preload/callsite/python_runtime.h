/* Reads how CPython's main interpreter stands: its threads, its GIL and its collector. For the
 * sampler, once callsite_can_walk(). */
#ifndef KWATCH_CALLSITE_PYTHON_RUNTIME_H
#define KWATCH_CALLSITE_PYTHON_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros if there is no interpreter, or none that is understood. */
struct python_runtime {
    uintptr_t interpreter, gil;
    uintptr_t holder; /* the state of the thread that has the GIL, or 0 */
    bool is_collecting;
};

struct python_runtime python_runtime_read(void);

/* The state of the thread with this pthread_t, or 0. */
uintptr_t python_runtime_state(const struct python_runtime *runtime, uintptr_t handle);

/* Whether a thread that sleeps on this futex is waiting for the GIL. */
bool python_runtime_is_gil(const struct python_runtime *runtime, uintptr_t futex);

#endif
