#include "preload/opencl/device_clock.h"

#include "preload/recorder/clock.h"

#include <stdlib.h>

/* An old bound weakens by 200 parts in a million, which covers two crystals and ordinary NTP. The
 * error that this adds to waits is a fifth of the least that is ever reported. */
#define DRIFT_DIVISOR 5000

/* Where the clocks part faster, the best bound of a window replaces the estimate. Among this many
 * calls, one has surely been quick. */
#define WINDOW_NS (100 * MILLISECOND_NS)
#define WINDOW_SAMPLES 64

/* A larger change of the offset is no correction: one of the clocks has been set. */
#define JUMP_NS MILLISECOND_NS

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

void device_clock_learn(struct device_clock *clock, int64_t host_ns, int64_t device_ns)
{
    int64_t bound_ns = host_ns - device_ns;
    if (!clock->latest_ns)
        *clock = (struct device_clock){bound_ns, host_ns, host_ns, bound_ns, 0};
    if (host_ns < clock->latest_ns) {
        bound_ns -= (clock->latest_ns - host_ns) / DRIFT_DIVISOR;
    } else {
        /* Divided apart, so that steps too short to count alone add up. */
        clock->offset_ns -= host_ns / DRIFT_DIVISOR - clock->latest_ns / DRIFT_DIVISOR;
        clock->latest_ns = host_ns;
    }
    clock->offset_ns = later(clock->offset_ns, bound_ns);

    clock->window_offset_ns =
        clock->window_samples++ ? later(clock->window_offset_ns, bound_ns) : bound_ns;
    if (clock->window_samples >= WINDOW_SAMPLES && host_ns - clock->window_start_ns >= WINDOW_NS) {
        if (clock->window_offset_ns < clock->offset_ns)
            clock->offset_ns = clock->window_offset_ns;
        clock->window_start_ns = host_ns;
        clock->window_samples = 0;
    }
}

void device_clock_limit(struct device_clock *clock, int64_t host_ns, int64_t device_ns)
{
    if (clock->offset_ns > host_ns - device_ns)
        clock->offset_ns = host_ns - device_ns;
}

int64_t device_clock_follow(const struct device_clock *clock, struct stream_end *last,
                            int64_t start_ns, int64_t end_ns)
{
    int64_t offset_ns = clock->offset_ns;
    if (llabs(offset_ns - last->offset_ns) < JUMP_NS) {
        if (start_ns < last->device_ns)
            return start_ns + last->offset_ns;
        offset_ns = later(offset_ns, last->offset_ns - (start_ns - last->device_ns));
    }
    *last = (struct stream_end){end_ns, offset_ns};
    return start_ns + offset_ns;
}
