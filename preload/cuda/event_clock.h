/* Puts the events of one context on the host's clock.
 *
 * The driver tells only the time between two events, as a float. So events are measured from an
 * anchor, which is renewed often enough to keep that precise. Anchors are recorded on an idle
 * stream of our own, where each also shows how far the device's clock is from the host's.
 *
 * On a shared GPU no anchor may answer promptly for a long time. Until one does, the offset is the
 * least that puts no event before its call, so that the truth can only move the clock forward. */
#ifndef KWATCH_CUDA_EVENT_CLOCK_H
#define KWATCH_CUDA_EVENT_CLOCK_H

#include "preload/cuda/driver.h"

#include <stdint.h>

struct event_clock {
    CUstream stream;
    CUevent anchor, probe;
    bool has_anchor, probe_is_out, has_reference;
    int64_t renewed_ns;    /* on the host's clock */
    int64_t device_ns;     /* of the anchor, from the first */
    int64_t offset_ns;     /* host minus device, at the anchor */
    int64_t correction_ns; /* still to be added to the offset, little by little */
    double drift;          /* of the offset, a nanosecond */
    int64_t reference_ns, reference_offset_ns; /* an earlier measurement, for the drift */
};

/* The context must be current for these three. */
bool event_clock_start(struct event_clock *clock);
void event_clock_stop(struct event_clock *clock);
void event_clock_renew(struct event_clock *clock);

/* When a finished event happened, which was recorded no sooner than recorded_ns. TRACE_UNKNOWN if
 * the clock cannot tell. */
int64_t event_clock_time(struct event_clock *clock, CUevent event, int64_t recorded_ns);

/* CUDA_ERROR_NOT_READY until both have happened. */
CUresult event_elapsed(CUevent start, CUevent end, int64_t *elapsed_ns);

#endif
