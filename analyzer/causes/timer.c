/* A pair of events times more than the kernel. On an idle stream the first event fires before the
 * kernel arrives, so the launch path's latency is read as duration. */
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"

#include <math.h>

/* What the launch path can add: to a level, which moves with the host's speed; to the scatter; and
 * to one launch without the call being recorded as slow. */
static const double LEVEL_NS = 6000, SCATTER_NS = 30000, UNRECORDED_NS = 150000;

/* The error of a timer's readings alone, on a busy stream. */
static const double TIMER_ERROR_NS = 3000;

/* Gaps longer by this factor show that the host slowed, beyond their own noise. They must
 * also have grown by about as much as the launches did. */
static const double SLOWER_HOST = 1.25;

static bool fits_launch_path(const struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    double excess_ns = contrast_excess_ns(contrast);

    if (excess_in(inquiry, READING_IN_CALL) + excess_in(inquiry, READING_IN_RECORDER) >= MOST)
        return true;
    if (contrast->kind == FINDING_OUTLIERS)
        return excess_ns <= UNRECORDED_NS || isnan(inquiry->slow[READING_IN_CALL]);

    bool level = contrast->kind == FINDING_STEP || contrast->kind == FINDING_DRIFT ||
                 contrast->kind == FINDING_LEVEL;
    double usual_gap_ns = inquiry->usual[READING_GAP_NS], gap_ns = inquiry->slow[READING_GAP_NS];
    bool path_changed =
        inquiry->usual[READING_EXPOSED] < MOST ||
        (gap_ns > SLOWER_HOST * usual_gap_ns && gap_ns - usual_gap_ns > MOST * excess_ns);
    return excess_ns <= (level && !path_changed ? LEVEL_NS : SCATTER_NS);
}

void test_timer(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;

    if (!contrast_of_kernels(contrast) || inquiry->slow[READING_BY_EVENTS] < MOST ||
        contrast->kind == FINDING_SLOW_CLOCK)
        return;
    /* The iterations grew by more than the timer could add to all their launches. */
    if (contrast->breakdown.ns[FACTOR_DURATION] > SCATTER_NS * contrast->breakdown.launches[SLOW] &&
        contrast_excess_ns(contrast) <= SCATTER_NS)
        return;
    if (inquiry->slow[READING_EXPOSED] >= MOST && fits_launch_path(inquiry)) {
        argue(inquiry,
              "%s of the slow launches found their stream idle, where the event timer counts the "
              "launch's latency as duration. Nothing shows that the kernel itself varies.",
              format_share(inquiry->slow[READING_EXPOSED]).text);
    } else if (contrast_excess_ns(contrast) <= TIMER_ERROR_NS) {
        argue(inquiry, "A difference of %s is within the error of the event timer.",
              format_duration(contrast_excess_ns(contrast)).text);
    } else {
        rule_out(inquiry, "the timer and the launch path");
        return;
    }
    propose(inquiry, DIRECT, CAUSE_TIMER, DETAIL_NONE,
            "the timer and the launch path, not the kernel",
            "time with CUPTI (`kwatch doctor` says how), which reads the kernel alone.");
}
