#include "preload/telemetry/thread_times.h"

#include "preload/recorder/clock.h"
#include "preload/telemetry/system_file.h"
#include "preload/trace/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

/* The clock's id is the kernel's encoding of a thread's time on a core; pthread_getcpuclockid would
 * need the thread to be alive. */
int64_t thread_cpu_ns(uint32_t thread)
{
    struct timespec time;

    if (clock_gettime((clockid_t)(~thread << 3 | 6), &time) != 0)
        return TRACE_UNKNOWN;
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

/* A kernel that does not keep these figures has no file, or one of zeros. */
int64_t thread_run_queue_ns(uint32_t thread)
{
    char text[96];
    int64_t waited_ns, slices;

    if (!system_file_of_thread(thread, "schedstat", text, sizeof text) ||
        sscanf(text, "%*s %" SCNd64 " %" SCNd64, &waited_ns, &slices) != 2 || !slices)
        return TRACE_UNKNOWN;
    return waited_ns;
}
