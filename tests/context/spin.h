/* A clock in seconds, and a way to keep a core busy. */
#ifndef KWATCH_TESTS_CONTEXT_SPIN_H
#define KWATCH_TESTS_CONTEXT_SPIN_H

#include <time.h>

static inline double now_s(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline void spin(double seconds)
{
    for (double end = now_s() + seconds; now_s() < end;)
        continue;
}

#endif
