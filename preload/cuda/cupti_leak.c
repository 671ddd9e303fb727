#include "preload/cuda/cupti_leak.h"

#include "preload/cuda/cupti_library.h"
#include "preload/cuda/launch.h"

#define FIRST_LEAKING_MAJOR 13
#define BYTES_A_LAUNCH 32
/* Small beside a CUDA process, and enough for four million launches. */
#define MOST_BYTES (128 << 20)
/* Threads that share a place only make the estimate too high. */
#define THREAD_PLACES 4096

static bool has_used_graph[THREAD_PLACES];
static uint64_t leaked_bytes;

void cupti_leak_note(const struct call *call)
{
    bool *is_leaking = &has_used_graph[call->thread % THREAD_PLACES];

    *is_leaking |= launch_of(call)->kind == TRACE_GRAPH;
    if (*is_leaking && launch_of(call)->kind == TRACE_KERNEL)
        leaked_bytes += BYTES_A_LAUNCH;
}

bool cupti_leak_is_too_large(void)
{
    return leaked_bytes > MOST_BYTES && cupti_major() >= FIRST_LEAKING_MAJOR;
}
