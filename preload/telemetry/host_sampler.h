/* Samples how the threads that launch are scheduled, and sets the pace of stall_sampler.h. */
#ifndef KWATCH_TELEMETRY_HOST_SAMPLER_H
#define KWATCH_TELEMETRY_HOST_SAMPLER_H

#include <stdint.h>

void host_sampler_start(void);

/* The thread has made a call. Quick when it is the same one as last time. */
void host_sampler_watch(uint32_t thread);

void host_sampler_after_fork(void);

#endif
