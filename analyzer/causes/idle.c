/* A device lowers its clocks when it has nothing to do, and the first launches after a pause run
 * before they are up again. */
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"
#include "analyzer/model/telemetry.h"

#include <math.h>

/* Where both sides follow pauses, the slow side's must be this many times longer. */
static const double LONGER_PAUSE = 4;

/* A pause of this length has samples of its own, in spite of their lag. */
static const double SAMPLED_PAUSE_NS = 3.0 * TELEMETRY_LAG_NS;

void test_idle(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const float *usual = inquiry->usual, *slow = inquiry->slow;

    if (!contrast_of_kernels(contrast) || contrast->side[USUAL].launches == 0)
        return;
    if (isnan(slow[READING_GAP_NS])) {
        leave_open(inquiry, "idle time before the launch (not recorded)");
        return;
    }
    if (slow[READING_AFTER_PAUSE] < TELLS_APART || contrast->side[SLOW].launches <= 1 ||
        slow[READING_GAP_NS] < LEAST_PAUSE_NS ||
        !(slow[READING_GAP_NS] >= LONGER_PAUSE * usual[READING_GAP_NS])) {
        rule_out(inquiry, "idle time before the launch");
        return;
    }
    add_evidence(
        inquiry, "The slow launches follow a pause of about %s; the others follow one of %s.",
        format_duration(slow[READING_GAP_NS]).text, format_duration(usual[READING_GAP_NS]).text);
    if (!(slow[READING_GAP_NS] > SAMPLED_PAUSE_NS &&
          slow[READING_STARTING_MHZ] >= usual[READING_SM_MHZ]))
        propose(inquiry, POSSIBLE, CAUSE_CLOCKS, DETAIL_NONE,
                "the device slows down while it is idle",
                by_maker(
                    inquiry,
                    "keep it busy, or hold its clock up with `nvidia-smi -lgc` or `jetson_clocks`.",
                    "keep it busy, or raise its lowest clock in the device's settings."));
}
