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

struct answer {
    int64_t happened_ns;
    bool is_in_doubt; /* recording the probe was slow, perhaps after it had reached the device */
};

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

int64_t event_clock_time(struct event_clock *clock, CUevent event, int64_t recorded_ns)
{
    int64_t elapsed_ns;

    if (!clock->has_anchor || event_elapsed(clock->anchor, event, &elapsed_ns))
        return TRACE_UNKNOWN;
    int64_t time_ns = clock->device_ns + elapsed_ns + offset_after(clock, elapsed_ns);
    if (clock->has_reference || time_ns >= recorded_ns)
        return time_ns;
    clock->offset_ns += recorded_ns - time_ns;
    return recorded_ns;
}

/* Makes the finished probe the anchor. No time that the clock gives changes by it. */
static bool advance(struct event_clock *clock)
{
    int64_t elapsed_ns = 0;

    clock->probe_is_out = false;
    if (clock->has_anchor && event_elapsed(clock->anchor, clock->probe, &elapsed_ns))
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

/* Learns when the anchor happened. An answer in doubt may correct the clock, but not set it. */
static void measure(struct event_clock *clock, struct answer answer)
{
    int64_t offset_ns = answer.happened_ns - clock->device_ns;
    int64_t baseline_ns = clock->device_ns - clock->reference_ns;
    bool starts_afresh = !clock->has_reference || llabs(offset_ns - clock->offset_ns) > JUMP_NS;

    if (starts_afresh && answer.is_in_doubt)
        return;
    if (starts_afresh) {
        clock->offset_ns = offset_ns;
    } else if (baseline_ns >= SHORTEST_BASELINE_NS) {
        double drift = (double)(offset_ns - clock->reference_offset_ns) / (double)baseline_ns;
        if (drift > -MOST_DRIFT && drift < MOST_DRIFT)
            clock->drift = drift;
    }
    clock->correction_ns = offset_ns - clock->offset_ns;
    if (starts_afresh || baseline_ns > LONGEST_BASELINE_NS) {
        clock->has_reference = true;
        clock->reference_ns = clock->device_ns;
        clock->reference_offset_ns = offset_ns;
    }
}

/* Records a probe, and waits a few microseconds for it. False if it has not happened by then. */
static bool probe(struct event_clock *clock, struct answer *answer)
{
    int64_t began_ns = recorder_now_ns();

    if (CU(cuEventRecord)(clock->probe, clock->stream))
        return false;
    clock->probe_is_out = true;
    if (!clock->has_anchor)
        clock->offset_ns = began_ns;

    int64_t sent_ns = recorder_now_ns(), waited_ns;
    CUresult result;
    do {
        result = CU(cuEventQuery)(clock->probe);
        waited_ns = recorder_now_ns() - sent_ns;
    } while (result == CUDA_ERROR_NOT_READY && waited_ns < PROMPT_NS);
    *answer = (struct answer){sent_ns + waited_ns / 2, sent_ns - began_ns >= PROMPT_NS};
    return result == CUDA_SUCCESS && advance(clock) && waited_ns < PROMPT_NS;
}

void event_clock_renew(struct event_clock *clock)
{
    if (clock->probe_is_out && (CU(cuEventQuery)(clock->probe) || !advance(clock)))
        return;
    int64_t now_ns = recorder_now_ns();
    if (clock->has_reference && now_ns - clock->renewed_ns < RENEWAL_NS)
        return;

    /* The first probe finds the caches cold, and takes longer in ways that vary. */
    struct answer answer;
    clock->renewed_ns = now_ns;
    probe(clock, &answer);
    if (!clock->probe_is_out && probe(clock, &answer))
        measure(clock, answer);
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
