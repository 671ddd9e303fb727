/* Maps a device's clock onto the host's.
 *
 * A command's "queued" time is taken inside the call that enqueues it, so each command shows that
 * the host's clock is ahead by at least some amount, and the quickest calls show nearly the true
 * one. That needs nothing of the driver beyond OpenCL 1.0. */
#ifndef KWATCH_OPENCL_DEVICE_CLOCK_H
#define KWATCH_OPENCL_DEVICE_CLOCK_H

#include <stdint.h>

/* All zeros before the first sample. */
struct device_clock {
    int64_t offset_ns; /* add it to a device time */
    int64_t latest_ns; /* the call that it holds for */
    int64_t window_start_ns, window_offset_ns, window_samples;
};

/* The device's clock read device_ns no sooner than the host's read host_ns. */
void device_clock_learn(struct device_clock *clock, int64_t host_ns, int64_t device_ns);

/* The device's clock had read device_ns by the time that the host's read host_ns. */
void device_clock_limit(struct device_clock *clock, int64_t host_ns, int64_t device_ns);

/* The latest end of a command in an in-order stream, and the offset that it was given. */
struct stream_end {
    int64_t device_ns, offset_ns;
};

/* The host's time of a start in such a stream. The offset's small corrections never make the
 * stream's commands overlap or change places. */
int64_t device_clock_follow(const struct device_clock *clock, struct stream_end *last,
                            int64_t start_ns, int64_t end_ns);

#endif
