/* The clock fell by as much as the kernel slowed, so that its time in cycles stayed. The driver's
 * reasons say why. */
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"
#include "analyzer/model/stats.h"
#include "analyzer/model/telemetry.h"

#include <math.h>

/* Sampled clocks lag, and miss the dips between samples, so they need account for only this share
 * of a slowdown. Below the second share they are not worth suspecting. */
static const double LEAST_EXPLAINED = 0.55, PARTLY_EXPLAINED = 0.15;

/* One or two of NVML's steps of 15 MHz. */
static const double SAME_CLOCK = 0.015;

/* Of the samples. A driver raises a reason only while it lowers the clock, and a regulator that
 * holds a limit raises it again and again for a moment. */
static const double REASON_SET = 0.1;

/* The power is a mean over a second, and says little unless it is this near the limit. */
static const double NEAR_LIMIT = 0.9;

/* A shorter side has too few samples of its own, once their lag is taken off. */
static const double LEAST_FOLLOWED_NS = 4.0 * TELEMETRY_LAG_NS;

static void blame(struct inquiry *inquiry, enum strength strength)
{
    const float *slow = inquiry->slow;

    if (slow[READING_TOO_HOT] >= REASON_SET) {
        argue(inquiry, "The driver reports thermal slowdown.");
        if (contrast_growth(inquiry->contrast, READING_TEMP_C) > 1)
            show_number(inquiry, "temperature", "Temperature", "%.0f C",
                        inquiry->usual[READING_TEMP_C], slow[READING_TEMP_C]);
        propose(
            inquiry, strength, CAUSE_THERMAL, DETAIL_NONE, "heat lowered the clock",
            by_maker(
                inquiry,
                "check fans, airflow and `nvidia-smi -q -d TEMPERATURE`; a lower power limit gives "
                "a steadier clock.",
                "check fans and airflow; a lower power limit gives a steadier clock."));
    } else if (slow[READING_POWER_CAPPED] >= REASON_SET) {
        bool brake = slow[READING_BRAKED] >= REASON_SET;

        if (slow[READING_POWER_W] >= NEAR_LIMIT * slow[READING_POWER_LIMIT_W])
            argue(inquiry, "The driver reports the power cap, with %.0f W drawn of %.0f W.",
                  slow[READING_POWER_W], slow[READING_POWER_LIMIT_W]);
        else
            argue(inquiry, "The driver reports the power cap.");
        propose(
            inquiry, strength, CAUSE_POWER_CAP, DETAIL_NONE,
            brake ? "the power brake lowered the clock" : "the power cap lowered the clock",
            brake ? "check the power supply and its cables, and `nvidia-smi -q -d PERFORMANCE`."
                  : by_maker(
                        inquiry,
                        "check the limit with `nvidia-smi -q -d POWER`; compare runs at one clock.",
                        "check the device's power limit; compare runs at one clock."));
    } else {
        if (slow[READING_CLOCK_SET] >= REASON_SET)
            argue(inquiry, "The driver reports a clock that was set by hand.");
        if (isnan(slow[READING_POWER_CAPPED]))
            leave_open(inquiry, "why the clock was low (no reasons recorded)");
        propose(
            inquiry, strength, CAUSE_CLOCKS, DETAIL_NONE,
            inquiry->contrast->kind == FINDING_SLOW_CLOCK ? "the clock is held down"
                                                          : "the clock was lower",
            by_maker(
                inquiry,
                "look for a locked clock or a power mode: `nvidia-smi -q -d CLOCK,PERFORMANCE`, or "
                "`nvpmodel -q` and `jetson_clocks --show`.",
                "look for a locked clock, a power profile or a governor in the device's "
                "settings."));
    }
}

/* The factor by which a clock slows a kernel that depends on it alone. */
static double clock_factor(struct inquiry *inquiry, enum reading clock, const char *key,
                           const char *label)
{
    double factor = inquiry->usual[clock] / inquiry->slow[clock];

    if (!isfinite(factor) || fabs(log(factor)) < SAME_CLOCK)
        return 1;
    show_number(inquiry, key, label, "%.0f MHz", inquiry->usual[clock], inquiry->slow[clock]);
    return factor;
}

/* A kernel follows the SM clock, the memory clock or a mixture, so clocks explain any ratio between
 * the two factors. Returns the nearest. */
static double split_ratio(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    double sm = clock_factor(inquiry, READING_SM_MHZ, "SM clock", "SM clock");
    double memory = clock_factor(inquiry, READING_MEM_MHZ, "memory clock", "Memory clock");
    double ratio = contrast->ratio.value, told = contrast->slow_first ? -1 : 1;
    double clocks = clamped(ratio, lesser(sm, memory), greater(sm, memory));

    if (clocks == 1)
        return 1;
    if (clocks >= contrast->ratio.low && clocks <= contrast->ratio.high &&
        log(clocks) >= LEAST_EXPLAINED * log(ratio))
        add_evidence(inquiry,
                     "Clocks can explain all of the %.2fx: in cycles the kernel is unchanged.",
                     pow(ratio, told));
    else
        add_evidence(inquiry, "Of the %.2fx, the sampled clocks explain %.2fx, which leaves %.2fx.",
                     pow(ratio, told), pow(clocks, told), pow(ratio / clocks, told));
    return clocks;
}

/* A clock that moves faster than its samples shows only in their range. */
static void test_dips(struct inquiry *inquiry, double needed, bool partly)
{
    const float *slow = inquiry->slow;
    bool too_quick =
        inquiry->contrast->extent == EXTENT_SCATTERED ||
        (inquiry->contrast->extent != EXTENT_APART &&
         lesser(slow[READING_PERIOD_NS], inquiry->usual[READING_PERIOD_NS]) < LEAST_FOLLOWED_NS);
    bool ranges = log((double)slow[READING_HIGHEST_MHZ] / slow[READING_LOWEST_MHZ]) >= needed;
    bool limited = slow[READING_POWER_CAPPED] >= REASON_SET || slow[READING_TOO_HOT] >= REASON_SET;

    if (too_quick && ranges && limited) {
        argue(inquiry,
              "The SM clock moved between %.0f and %.0f MHz at the time, faster than its samples "
              "can follow.",
              slow[READING_LOWEST_MHZ], slow[READING_HIGHEST_MHZ]);
        blame(inquiry, DIRECT);
    } else if (partly) {
        leave_open(inquiry, "clocks (they explain only a part)");
    } else if (too_quick && (ranges || limited)) {
        leave_open(inquiry, "dips of the clock between its samples");
    } else {
        rule_out(inquiry, "throttling or clocks");
    }
}

void test_clocks(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    double slowdown = log(contrast->ratio.value);

    if (contrast->kind == FINDING_SLOW_CLOCK) {
        argue(inquiry,
              "Under load the SM clock stays at %.0f MHz or less, and it can reach %.0f MHz.",
              inquiry->slow[READING_SM_MHZ], inquiry->usual[READING_SM_MHZ]);
        blame(inquiry, DECISIVE);
        return;
    }
    if (!contrast_of_kernels(contrast) && contrast->breakdown.main != FACTOR_CHOICE)
        return;
    if (isnan(contrast_growth(contrast, READING_SM_MHZ))) {
        leave_open(inquiry, "throttling or clocks (not recorded)");
        return;
    }

    double clocks = inquiry->result.clock_ratio = split_ratio(inquiry);
    double explained = slowdown > 0 ? log(clocks) / slowdown : 0;
    if (explained >= LEAST_EXPLAINED)
        blame(inquiry, clocks >= contrast->ratio.low ? DECISIVE : DIRECT);
    else
        test_dips(inquiry, LEAST_EXPLAINED * slowdown, explained >= PARTLY_EXPLAINED);
}
