/* Decides which launches and other calls get their stack captured, and keeps the cost within an
 * allowance. */
#ifndef KWATCH_CALLSITE_SCHEDULE_H
#define KWATCH_CALLSITE_SCHEDULE_H

#include "preload/recorder/kernel.h"

#include <stdbool.h>

/* For every call of the thread; kernel may be NULL. stall_ns is set to the unusual stall that makes
 * this one due, or to 0. */
bool schedule_is_due(const struct kernel *kernel, int64_t now_ns, int64_t *stall_ns);

/* After a capture, by one thread at a time. */
void schedule_charge(struct kernel *kernel, int64_t now_ns, int64_t stall_ns, int64_t cost_ns);

/* Calls that are alike, such as one function's short ones. A few of them are drawn for a stack,
 * each as likely as another. All zeros at first. Threads share it, and may miscount. */
struct stratum {
    _Atomic int64_t period_ends_ns, drawn_ns;
    _Atomic uint32_t calls;            /* in this period */
    _Atomic uint32_t expected, chosen; /* among the first so many of them, this one is drawn */
};

/* For every call of a stratum, with the time that it took, or 0 if that does not matter. */
bool schedule_draws(struct stratum *stratum, int64_t now_ns, int64_t duration_ns);

/* After the capture for a draw, by one thread at a time. */
void schedule_charge_draw(struct stratum *stratum, int64_t now_ns, int64_t cost_ns);

/* The thread's next stall counts from here, and not from before the capture. */
void schedule_resume(int64_t now_ns);

/* Nothing is due any more. */
void schedule_stop(void);

#endif
