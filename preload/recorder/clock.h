/* Units of time, and a counter that is cheaper to read than the clock. */
#ifndef KWATCH_RECORDER_CLOCK_H
#define KWATCH_RECORDER_CLOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)

/* Only differences on one thread mean anything. */
static inline int64_t ticks_now(void)
{
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#else
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* At most as many as there are in a microsecond. */
static inline int64_t ticks_per_microsecond(void)
{
#if defined(__x86_64__)
    return 1000;
#else
    int64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz / 1000000;
#endif
}

/* Conversions go by the rate that the counter has had since ticks_calibrate(). */
void ticks_calibrate(void);
int64_t ticks_to_ns(int64_t ticks, int64_t now_ticks, int64_t now_ns);

/* Sleeps while the word holds `seen`, at most until the deadline; false once that has passed.
 * These two are safe in a signal handler. They change errno. */
bool wait_for_change(_Atomic uint32_t *word, uint32_t seen, int64_t deadline_ns);
void announce_change(_Atomic uint32_t *word);

/* Takes the mutex, unless that needs longer than the patience. With 0 it only tries. */
bool lock_within(pthread_mutex_t *mutex, int64_t patience_ns);

#endif
