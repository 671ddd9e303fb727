#include "preload/opencl/release.h"

#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"

#include <errno.h>

#define RING_EVENTS 8192
/* 2 MB of NVIDIA's memory, and half a millisecond's work once its lock is free. */
#define MAX_BEHIND 1024

#define CATCH_UP_PATIENCE_NS (5 * MILLISECOND_NS)
#define FINISH_PATIENCE_NS (100 * MILLISECOND_NS)
#define ALL_PATIENCE_NS SECOND_NS

static cl_event ring[RING_EVENTS];
static _Atomic uint32_t added, released;
static _Atomic bool is_abandoning;    /* what is in the ring */
static _Atomic int64_t stuck_at = -1; /* `released`, when waiting last brought nothing */
static bool has_thread, has_tried;

static bool is_before(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}

static void *run_releases(void *unused)
{
    for (uint32_t next = 0;;) {
        for (; next != added; released = ++next)
            if (!is_abandoning)
                CL(clReleaseEvent)(ring[next % RING_EVENTS]);
        is_abandoning = false;
        announce_change(&released);
        wait_for_change(&added, next, INT64_MAX);
    }
    return unused;
}

void release_add(cl_event event)
{
    if (!has_tried)
        has_thread = recorder_spawn("kwatch-release", run_releases, NULL);
    has_tried = true;
    uint32_t count = added;
    if (!has_thread || count - released == RING_EVENTS) {
        CL(clReleaseEvent)(event);
        return;
    }
    ring[count % RING_EVENTS] = event;
    atomic_store_explicit(&added, count + 1, memory_order_release);
}

void release_wake(void)
{
    if (added != released)
        announce_change(&added);
}

static bool wait_for_releases(int64_t patience_ns)
{
    int saved_errno = errno;
    int64_t deadline_ns = recorder_now_ns() + patience_ns;
    uint32_t wanted = added, done;
    release_wake();
    while (is_before(done = released, wanted) && wait_for_change(&released, done, deadline_ns))
        ;
    errno = saved_errno;
    return !is_before(done, wanted);
}

void release_finish(void)
{
    if (!wait_for_releases(FINISH_PATIENCE_NS))
        is_abandoning = true;
}

void release_wait_if_behind(void)
{
    uint32_t done = released;
    if (added - done > MAX_BEHIND && done != stuck_at && !wait_for_releases(CATCH_UP_PATIENCE_NS) &&
        released == done)
        stuck_at = done;
}

void release_wait_for_all(void)
{
    wait_for_releases(ALL_PATIENCE_NS);
}
