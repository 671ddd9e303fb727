/* A GPU runs one process at a time, in slices of a millisecond or so. A short kernel waits for its
 * turn, and a long one is stretched. In a container NVML lists only that container's processes, so
 * a count of one proves nothing. */
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"
#include "analyzer/model/stats.h"

#include <math.h>

/* A neighbour multiplies the time in long waits; a program's own vary by less. */
static const double WAITS_GROWTH = 4;

/* One preemption takes from about one slice of the usual length to a few, for each process. */
static const double LEAST_PREEMPTION_NS = 0.9e6, MOST_PREEMPTION_NS = 10e6;

/* Whether long waits, with their lengths or the count of processes, point to another process. */
static bool waits_tell(const struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const float *slow = inquiry->slow;
    bool grew = slow[READING_LONG_WAIT_NS] > 0 &&
                (contrast->extent == EXTENT_SCATTERED ||
                 slow[READING_LONG_WAITS] > WAITS_GROWTH * inquiry->usual[READING_LONG_WAITS]);
    /* A program can wait for equal times of its own accord, so those count only as a change. */
    bool sliced = slow[READING_SLICED] > MOST && contrast->side[USUAL].launches > 0;

    if (!sliced && !(slow[READING_PROCESSES] > 1))
        return false;
    if (contrast->metric == METRIC_WAIT)
        return contrast->ns[SLOW] >= LEAST_SLICE_NS ||
               (grew && contrast->extent != EXTENT_SCATTERED);
    return grew && contrast_excess_ns(contrast) >= LEAST_SLICE_NS;
}

static void blame(struct inquiry *inquiry, enum strength strength)
{
    const float *slow = inquiry->slow;

    if (slow[READING_LONG_WAIT_NS] > 0)
        argue(inquiry, "Launches that were ready waited about %s for the device%s.",
              format_duration(slow[READING_LONG_WAIT_NS]).text,
              slow[READING_SLICED] > MOST ? ", in the fixed steps of time slices" : "");
    if (isnan(slow[READING_PROCESSES]))
        leave_open(inquiry, "which processes were on the GPU (not recorded)");
    else if (contrast_growth(inquiry->contrast, READING_PROCESSES) >= MOST)
        show_number(inquiry, "processes", "Processes on the GPU", "%.2g",
                    inquiry->usual[READING_PROCESSES], slow[READING_PROCESSES]);
    else if (slow[READING_PROCESSES] > 1)
        argue(inquiry, "%.0f processes were on the GPU.", greater(slow[READING_PROCESSES], 2));
    else
        argue(inquiry, "The driver lists only this process, as it does inside a container.");
    propose(
        inquiry, strength, CAUSE_OTHER_PROCESS, DETAIL_NONE, "another process is using the GPU",
        by_maker(
            inquiry,
            "find it with `nvidia-smi pmon`; give this program a GPU or a MIG slice of its own, or "
            "share it under MPS.",
            "find it with `fuser -v /dev/dri/*`; give this program a GPU of its own."));
}

void test_other_process(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    double processes = inquiry->slow[READING_PROCESSES], excess_ns = contrast_excess_ns(contrast);
    bool waits = contrast->metric == METRIC_WAIT;

    if (inquiry->slow[READING_ON_CPU] > 0 || !(waits || contrast_of_kernels(contrast)) ||
        contrast->kind == FINDING_SLOW_CLOCK || (waits && inquiry->slow[READING_FIRST] > MOST))
        return;

    bool in_call = waits && excess_in(inquiry, READING_IN_CALL) >= MOST;
    bool arrived = contrast_growth(contrast, READING_PROCESSES) >= MOST;
    bool preempted = processes > 1 && contrast->kind == FINDING_OUTLIERS &&
                     excess_ns >= LEAST_PREEMPTION_NS &&
                     excess_ns <= MOST_PREEMPTION_NS * processes;
    bool fits_slices = excess_ns >= LEAST_SLICE_NS && !in_call;
    if (!in_call && waits_tell(inquiry))
        blame(inquiry, MEASURED);
    else if (!in_call && (arrived || preempted))
        blame(inquiry, waits || contrast->ns[SLOW] >= LEAST_SLICE_NS ? DIRECT : POSSIBLE);
    else if (isnan(processes))
        leave_open(inquiry, "other processes (not recorded)");
    else if (fits_slices && processes > 1)
        leave_open(inquiry, "another process (one had the GPU open)");
    else if (fits_slices && inquiry->slow[READING_LONG_WAITS] != 0)
        leave_open(inquiry, "another process (a container lists only its own)");
    else
        rule_out(inquiry, processes > 1 ? "time slices of another process" : "another process");
}
