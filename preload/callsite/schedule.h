/* Decides which launches get their stack captured, and keeps the cost within an allowance. */
#ifndef KWATCH_CALLSITE_SCHEDULE_H
#define KWATCH_CALLSITE_SCHEDULE_H

#include "preload/recorder/kernel.h"

#include <stdbool.h>

/* For every call of the thread; kernel may be NULL. stall_ns is set to the unusual stall that makes
 * this one due, or to 0. */
bool schedule_is_due(const struct kernel *kernel, int64_t now_ns, int64_t *stall_ns);

/* After a capture, by one thread at a time. */
void schedule_charge(struct kernel *kernel, int64_t now_ns, int64_t stall_ns, int64_t cost_ns);

/* The thread's next stall counts from here, and not from before the capture. */
void schedule_resume(int64_t now_ns);

/* Nothing is due any more. */
void schedule_stop(void);

#endif
