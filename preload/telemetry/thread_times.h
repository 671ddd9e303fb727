/* The running totals of one of this process's threads; TRACE_UNKNOWN once it has ended. */
#ifndef KWATCH_TELEMETRY_THREAD_TIMES_H
#define KWATCH_TELEMETRY_THREAD_TIMES_H

#include <stdint.h>

#define THIS_THREAD 0 /* for thread_cpu_ns() */

int64_t thread_cpu_ns(uint32_t thread);

/* Ready to run, with no core to run on. Also unknown on kernels that do not count it. */
int64_t thread_run_queue_ns(uint32_t thread);

#endif
