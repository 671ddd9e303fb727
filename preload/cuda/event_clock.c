#include "preload/cuda/event_clock.h"

#include "preload/recorder/recorder.h"

#include <stdlib.h>

/* A float of milliseconds holds this span to 8 ns. */
#define RENEWAL_NS 100000000
/* An idle stream answers in 5 to 15 us. A slower answer says little about when the event happened.
 */
#define PROMPT_NS 40000
/* A correction is spread over this long, so that no wait jumps. */
#define SETTLING_NS 1e9
/* An error this large is no drift: the machine slept, or the offset was a guess. */
#define JUMP_NS 100000
/* The drift is measured over one to ten seconds. Crystals are within 100 ppm or so. */
#define SHORTEST_BASELINE_NS 300000000
#define LONGEST_BASELINE_NS INT64_C(10000000000)
#define MOST_DRIFT 5e-4

CUresult event_elapsed(CUevent start, CUevent end, int64_t *elapsed_ns)
{
    float milliseconds = 0;
    CUresult result =
        (CU_HAS(cuEventElapsedTime_v2) ? CU(cuEventElapsedTime_v2)
                                       : CU(cuEventElapsedTime))(&milliseconds, start, end);

    *elapsed_ns = (int64_t)(milliseconds * 1e6 + (milliseconds < 0 ? -0.5 : 0.5));
    return result;
}

static int64_t correction_after(const struct event_clock *clock, int64_t elapsed_ns)
{
    if (elapsed_ns >= SETTLING_NS)
        return clock->correction_ns;
    return elapsed_ns > 0 ? (int64_t)(clock->correction_ns * (elapsed_ns / SETTLING_NS)) : 0;
}

static int64_t offset_after(const struct event_clock *clock, int64_t elapsed_ns)
{
    return clock->offset_ns + (int64_t)(clock->drift * elapsed_ns) +
           correction_after(clock, elapsed_ns);
}

int64_t event_clock_time(const struct event_clock *clock, CUevent event)
{
    int64_t elapsed_ns;

    if (!clock->has_anchor || event_elapsed(clock->anchor, event, &elapsed_ns))
        return TRACE_UNKNOWN;
    return clock->device_ns + elapsed_ns + offset_after(clock, elapsed_ns);
}

/* Makes the finished probe the anchor. No time that the clock gives changes by it. */
static bool advance(struct event_clock *clock)
{
    int64_t elapsed_ns = 0;

    clock->probe_is_out = false;
    if (!clock->has_anchor)
        clock->offset_ns = recorder_now_ns();
    else if (event_elapsed(clock->anchor, clock->probe, &elapsed_ns))
        return false;
    clock->has_anchor = true;
    clock->device_ns += elapsed_ns;
    clock->offset_ns = offset_after(clock, elapsed_ns);
    clock->correction_ns -= correction_after(clock, elapsed_ns);

    CUevent old = clock->anchor;
    clock->anchor = clock->probe;
    clock->probe = old;
    return true;
}

/* Learns that the anchor happened at this time of the host. */
static void measure(struct event_clock *clock, int64_t host_ns)
{
    int64_t offset_ns = host_ns - clock->device_ns;
    int64_t baseline_ns = clock->device_ns - clock->reference_ns;

    clock->correction_ns = offset_ns - clock->offset_ns;
    bool starts_afresh = !clock->has_reference || llabs(clock->correction_ns) > JUMP_NS;
    if (starts_afresh) {
        clock->offset_ns = offset_ns;
        clock->correction_ns = 0;
    } else if (baseline_ns >= SHORTEST_BASELINE_NS) {
        double drift = (double)(offset_ns - clock->reference_offset_ns) / (double)baseline_ns;
        if (drift > -MOST_DRIFT && drift < MOST_DRIFT)
            clock->drift = drift;
    }
    if (starts_afresh || baseline_ns > LONGEST_BASELINE_NS) {
        clock->has_reference = true;
        clock->reference_ns = clock->device_ns;
        clock->reference_offset_ns = offset_ns;
    }
}

/* Records a probe, and waits a few microseconds for it. Returns when it happened, if it has. */
static int64_t probe(struct event_clock *clock)
{
    if (CU(cuEventRecord)(clock->probe, clock->stream))
        return TRACE_UNKNOWN;
    clock->probe_is_out = true;

    int64_t sent_ns = recorder_now_ns(), waited_ns;
    CUresult result;
    do {
        result = CU(cuEventQuery)(clock->probe);
        waited_ns = recorder_now_ns() - sent_ns;
    } while (result == CUDA_ERROR_NOT_READY && waited_ns < PROMPT_NS);
    return result == CUDA_SUCCESS && advance(clock) && waited_ns < PROMPT_NS
               ? sent_ns + waited_ns / 2
               : TRACE_UNKNOWN;
}

void event_clock_renew(struct event_clock *clock)
{
    if (clock->probe_is_out && (CU(cuEventQuery)(clock->probe) || !advance(clock)))
        return;
    int64_t now_ns = recorder_now_ns();
    if (clock->has_reference && now_ns - clock->renewed_ns < RENEWAL_NS)
        return;

    /* The first probe finds the caches cold, and takes longer in ways that vary. */
    clock->renewed_ns = now_ns;
    probe(clock);
    int64_t happened_ns = clock->probe_is_out ? TRACE_UNKNOWN : probe(clock);
    if (happened_ns != TRACE_UNKNOWN)
        measure(clock, happened_ns);
}

bool event_clock_start(struct event_clock *clock)
{
    if (CU(cuStreamCreate)(&clock->stream, CU_STREAM_NON_BLOCKING) ||
        CU(cuEventCreate)(&clock->anchor, CU_EVENT_DEFAULT) ||
        CU(cuEventCreate)(&clock->probe, CU_EVENT_DEFAULT))
        return false;
    event_clock_renew(clock);
    return true;
}

void event_clock_stop(struct event_clock *clock)
{
    if (clock->anchor)
        CU(cuEventDestroy_v2)(clock->anchor);
    if (clock->probe)
        CU(cuEventDestroy_v2)(clock->probe);
    if (clock->stream)
        CU(cuStreamDestroy_v2)(clock->stream);
}
