#ifndef KWATCH_BASE_CORES_H
#define KWATCH_BASE_CORES_H

#include <sched.h>
#include <stddef.h>

/* How many cores this process may run on, but no more than `most`. */
static inline size_t cores_usable(size_t most)
{
    cpu_set_t cores;
    size_t count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : most;

    return count < most ? count : most;
}

#endif
