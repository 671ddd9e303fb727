/* What the samples of a device and of the host say about an interval of the trace's clock. */
#ifndef KWATCH_SERIES_TELEMETRY_H
#define KWATCH_SERIES_TELEMETRY_H

#include "analyzer/series/run.h"

/* Means over samples, each NAN if it was not recorded. */
struct gpu_state {
    double sm_mhz, mem_mhz, temp_c, power_w, processes;
    /* The share of samples in which the clock was held down by: */
    double power_capped; /* the power limit or the power brake */
    double too_hot;
    double set_by_user; /* an application or locked clock */
};

/* With no sample in the interval, uses the nearest if it is close. */
struct gpu_state gpu_state_between(const struct run *run, uint32_t device, int64_t from_ns,
                                   int64_t until_ns);

/* The state while the series' launches ran, leaving out the times when the device was idle. */
struct gpu_state gpu_state_of_series(const struct run *run, const struct series *series);

/* How a thread spent an interval, in shares of it; NAN if not recorded. */
struct host_state {
    double computing, run_queue, throttled;
};

struct host_state host_state_between(const struct run *run, uint32_t thread, int64_t from_ns,
                                     int64_t until_ns);

#endif
