/* Samples what the launching threads are doing while they launch nothing, with its stack. */
#ifndef KWATCH_TELEMETRY_STALL_SAMPLER_H
#define KWATCH_TELEMETRY_STALL_SAMPLER_H

#include <stdint.h>

/* At each tick of one thread, with the mean period that it has just slept by. Returns the CPU time
 * that looking at threads took. */
int64_t stall_sampler_tick(int64_t period_ns);

void stall_sampler_after_fork(void);

#endif
