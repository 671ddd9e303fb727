#include "analyzer/findings/wording.h"

#include "analyzer/base/units.h"
#include "analyzer/causes/explanation.h"
#include "analyzer/detect/periodicity.h"
#include "analyzer/model/stats.h"
#include "preload/trace/facts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_SIZES = 6
};

/* Of the run. */
static const double NOTABLE_DOUBT = 0.03;

/* When it was slow. For a fall that is the time before it, so that a cause reads as one of
 * slowness. */
static char *interval_of(const struct finding *finding, const struct run *run,
                         const struct symptom *symptom, bool live)
{
    struct label at = format_moment((double)finding->at_ns);
    struct label until = format_moment((double)finding->until_ns);
    bool lasts = finding->until_ns == TRACE_UNKNOWN;
    if (finding->kind == FINDING_STEP && finding->ratio < 1)
        return lasts ? xasprintf("until %s", at.text)
                     : xasprintf("except from %s to %s", at.text, until.text);
    if (symptom->episodes > 1)
        return xasprintf("in %" PRId64 " spells from %s %s%s", symptom->episodes, at.text,
                         lasts ? "on" : "to ", lasts ? "" : until.text);
    if (!lasts)
        return symptom->from_start && !live ? xasprintf("until %s", until.text)
                                            : xasprintf("from %s to %s", at.text, until.text);
    if (live)
        return xasprintf("since %s%s", at.text, symptom->from_start ? " or before" : "");
    /* The kernel may run in only a part of the run. */
    int64_t margin_ns = (run->until_ns - run->from_ns) / 4, last_ns = symptom->series->last_end_ns;
    if (last_ns < run->until_ns - margin_ns && !symptom->pooled && !symptom->of_program)
        return xasprintf("from %s to its last launch at %s", at.text,
                         format_moment((double)(last_ns - run->origin_ns)).text);
    return symptom->from_start && symptom->at.time_ns < run->from_ns + margin_ns
               ? xstrdup("throughout")
               : xasprintf("from %s to the end", at.text);
}

static char *outliers_phrase(const struct finding *finding)
{
    static const char *const nouns[METRIC_COUNT][2] = {
        [METRIC_DURATION] = {"slow launch", "slow launches"},
        [METRIC_WAIT] = {"long wait", "long waits"},
        [METRIC_GAP] = {"long gap", "long gaps"},
    };
    struct label count = format_count(finding->occurrences);
    static const char *const stalls[] = {"stall", "stalls"};
    const char *noun =
        (finding->of_program ? stalls : nouns[finding->metric])[finding->occurrences != 1];
    if (finding->period_ns != TRACE_UNKNOWN)
        return xasprintf("%s %s, every %s", count.text, noun,
                         format_duration((double)finding->period_ns).text);
    if (finding->occurrences == 1)
        return xasprintf("One %s, at %s", noun, format_moment((double)finding->at_ns).text);
    return xasprintf("%s %s", count.text, noun);
}

static char *what_happened(const struct finding *finding, const struct run *run,
                           const struct symptom *symptom, bool live)
{
    static const char *const steps[METRIC_COUNT] = {"Slower", "Longer waits", "Longer gaps"};
    static const char *const drifts[METRIC_COUNT][2] = {{"Gradually faster", "Gradually slower"},
                                                        {"Shrinking waits", "Growing waits"},
                                                        {"Shrinking gaps", "Growing gaps"}};
    static const char *const jitters[METRIC_COUNT] = {"Erratic", "Erratic waits", "Erratic gaps"};
    static const char *const warmups[METRIC_COUNT] = {"Slow at first,", "Long waits at first,",
                                                      "Long gaps at first,"};
    enum metric metric = finding->of_program ? METRIC_DURATION : finding->metric;
    const char *lead;
    switch (finding->kind) {
    case FINDING_OUTLIERS:
        return outliers_phrase(finding);
    case FINDING_MODES:
        return xasprintf("Switches between %zu speeds", symptom->level_count);
    case FINDING_BOTTLENECK:
        return xasprintf("The device starves for %s of the time, all along",
                         format_share(1 - 1 / finding->ratio).text);
    case FINDING_DEADLINE:
        return xasprintf("%s iteration%s took over %s", format_count(finding->occurrences).text,
                         plural(finding->occurrences),
                         format_duration((double)run->options.deadline_ns).text);
    case FINDING_SLOW_CLOCK:
        return xstrdup("Busy far below the highest clock");
    case FINDING_WARMUP:
        if (symptom->outliers.count)
            return xasprintf("Idle before the first use of %zu kernel%s", finding->kernels.count,
                             plural(finding->kernels.count));
        lead = warmups[metric];
        break;
    case FINDING_JITTER:
        lead = jitters[finding->metric];
        break;
    case FINDING_DRIFT:
        lead = drifts[metric][finding->ratio > 1];
        break;
    default:
        lead = steps[metric];
    }
    char *interval = interval_of(finding, run, symptom, live),
         *text = xasprintf("%s %s", lead, interval);
    free(interval);
    return text;
}

static char *change_of(const struct finding *finding, const struct symptom *symptom)
{
    static const char *const subjects[METRIC_COUNT] = {"", "wait ", "gap "};
    const char *subject = symptom->sets_in ? "spread " : subjects[finding->metric];
    const char *link = " -> ";
    if (finding->kind == FINDING_BOTTLENECK)
        return xasprintf("%s, of which the device needs %s",
                         format_duration(finding->after_ns).text,
                         format_duration(finding->before_ns).text);
    if (finding->of_program)
        subject = "";
    else if (finding->kind == FINDING_WARMUP && symptom->outliers.count)
        return xasprintf("first %s%s", subject, format_duration(finding->before_ns).text);
    if (finding->kind == FINDING_MODES)
        link = " or ";
    else if (finding->kind == FINDING_JITTER && !symptom->sets_in)
        link = " to ";
    /* A ratio to next to nothing says nothing. */
    if (finding->metric != METRIC_DURATION && (finding->ratio > 100 || finding->ratio < 0.01))
        return xasprintf("%s%s%s%s", subject, format_duration(finding->before_ns).text, link,
                         format_duration(finding->after_ns).text);
    return xasprintf("%s%s%s%s (%s)", subject, format_duration(finding->before_ns).text, link,
                     format_duration(finding->after_ns).text, format_ratio(finding->ratio).text);
}

static void describe_levels(struct finding *finding, const struct symptom *symptom)
{
    char *levels = xstrdup(format_duration(symptom->levels_ns[0]).text);
    for (size_t i = 1; i < symptom->level_count; i++) {
        char *more = xasprintf("%s%s%s", levels, i + 1 < symptom->level_count ? ", " : " and ",
                               format_duration(symptom->levels_ns[i]).text);
        free(levels);
        levels = more;
    }
    sentences_add(&finding->evidence,
                  "Its times gather at %s; %s of launches are above the lowest.", levels,
                  format_share(symptom->rate).text);
    free(levels);
}

/* The spread at each size of the kernel, the steady ones too. */
static void describe_sizes(struct finding *finding, const struct run *run,
                           const struct symptom *symptom)
{
    const struct series *sizes[MOST_SIZES];
    size_t count = 0;
    for (const struct series *series = run->series.items;
         series < run->series.items + run->series.count; series++) {
        if (run_shape(run, series->shape)->name != run_shape(run, symptom->series->shape)->name ||
            series->device != symptom->series->device || series->timer != symptom->series->timer ||
            series->timed < 10)
            continue;
        if (count == MOST_SIZES)
            return; /* too many to list; --kernel has them */
        sizes[count++] = series;
    }
    for (size_t i = 0; count > 1 && i < count; i++) {
        size_t sampled;
        float *values = series_values(sizes[i], METRIC_DURATION, &sampled);
        double low_ns = stats_select(values, sampled, 0.1),
               high_ns = stats_select(values, sampled, 0.9);
        char *shape = shape_text(run_shape(run, sizes[i]->shape));
        sentences_add(&finding->evidence, "At %s: %s to %s (%s).", shape,
                      format_duration(low_ns).text, format_duration(high_ns).text,
                      format_ratio(high_ns / low_ns).text);
        free(shape);
        free(values);
    }
}

static void describe_scatter(struct finding *finding, const struct run *run,
                             const struct symptom *symptom)
{
    if (symptom->metric != METRIC_DURATION)
        return;
    if (symptom->level_count > 1)
        describe_levels(finding, symptom);
    else
        sentences_add(&finding->evidence, "Four launches in five take between %s and %s.",
                      format_duration(symptom->low_ns).text,
                      format_duration(symptom->high_ns).text);
    if (symptom->run_length > 0)
        sentences_add(&finding->evidence, "Slow launches come in runs, of about %.0f.",
                      greater(symptom->run_length, 2));
    else if (symptom->series->stride <= 16)
        sentences_add(&finding->evidence, "Slow launches come at random, not in runs.");
    describe_sizes(finding, run, symptom);
}

static void describe_outliers(struct finding *finding, const struct run *run,
                              const struct symptom *symptom)
{
    const struct outlier *outliers = symptom->outliers.items;
    size_t count = symptom->outliers.count;
    struct periodicity periodicity = periodicity_of(outliers, count);
    if (count < 2 && symptom->of_program)
        return;
    if (count < 2) {
        sentences_add(&finding->evidence, "It is the only one of its size in %s launches.",
                      format_count((uint64_t)symptom->series->timed).text);
        return;
    }
    if (isnan(finding->rate))
        return;

    const char *order = count < 5 ? "" : ", with no period";
    if (periodicity.period_ns > 0)
        order =
            periodicity.burst >= 1.5 ? ", in bursts at a fixed interval" : ", at a fixed interval";
    sentences_add(&finding->evidence, "They strike 1 %s in %s from %s to %s%s.",
                  symptom->of_program ? "iteration" : "launch",
                  format_count((uint64_t)round(1 / finding->rate)).text,
                  format_moment((double)(outliers[0].time_ns - run->origin_ns)).text,
                  format_moment((double)(outliers[count - 1].time_ns - run->origin_ns)).text,
                  order);
}

/* A window into a run, or a later part of it, does not know the launches before it. */
static bool counts_from_first(const struct run *run)
{
    return !run->options.resumed && !run_fact(run, TRACE_WHOLE_RUN, FACT_EARLIER_LAUNCHES);
}

/* Whether it is this kernel alone tells its owner where to look. */
static void describe_reach(struct finding *finding, const struct run *run,
                           const struct symptom *symptom)
{
    const struct series *own = symptom->series;
    bool others_ran = false;
    for (const struct series *series = run->series.items;
         series < run->series.items + run->series.count; series++)
        others_ran |= series->device == own->device && series->timed >= 20 &&
                      run_shape(run, series->shape)->kind <= TRACE_GRAPH &&
                      run_shape(run, series->shape)->name != run_shape(run, own->shape)->name &&
                      series->points.items[0].start_ns <= symptom->latest_ns &&
                      series->last_end_ns > symptom->latest_ns;
    const char *reach =
        others_ran && finding->kernels.count == 1 ? "; no other kernel changed with it" : "";
    if (!counts_from_first(run))
        sentences_add(&finding->evidence, "It is seen from %s%s.",
                      format_moment((double)finding->at_ns).text,
                      symptom->metric == METRIC_DURATION ? reach : "");
    else if (!symptom->from_start && run_shape(run, own->shape)->kind == TRACE_GRAPH)
        sentences_add(&finding->evidence, "It changes at replay %s of this graph.",
                      format_count(finding->at_launch).text);
    else if (!symptom->from_start)
        sentences_add(&finding->evidence, "It changes at launch %s of this kernel%s.",
                      format_count(finding->at_launch).text,
                      symptom->metric == METRIC_DURATION ? reach : "");
    else if (finding->kind == FINDING_WARMUP)
        sentences_add(&finding->evidence, "It is over by launch %s of this kernel.",
                      format_count(finding->until_launch).text);
    else
        sentences_add(&finding->evidence, "It is under way from its first launch here%s.", reach);
}

/* Under a budget, or across a hole, the change may lie well before the first launch that shows it.
 */
static void describe_doubt(struct finding *finding, const struct run *run,
                           const struct symptom *symptom)
{
    const struct series *series = symptom->series;
    size_t first = series_find(series, symptom->at.time_ns);
    if (first == 0 || (series->scale == 1 && run->losses.count == 0))
        return;
    int64_t last_ns = point_end_ns(&series->points.items[first - 1]);
    if ((double)(symptom->at.time_ns - last_ns) >
        NOTABLE_DOUBT * (double)(run->until_ns - run->from_ns))
        sentences_add(&finding->evidence,
                      "The change came between %s and %s; no launch of it in between has a time.",
                      format_moment((double)(last_ns - run->origin_ns)).text,
                      format_moment((double)(symptom->at.time_ns - run->origin_ns)).text);
}

/* What the account says of a change, where that is more than its levels do. */
static void describe_account(struct finding *finding, const struct symptom *symptom)
{
    const struct breakdown *breakdown = &symptom->breakdown;
    size_t stalls = symptom->outliers.count;
    double more = breakdown->launches[SLOW] - breakdown->launches[USUAL];
    double copies = breakdown->transfers[SLOW] - breakdown->transfers[USUAL];

    if (symptom->stalled_ns > 0 && stalls == 0)
        sentences_add(&finding->evidence, "Stalls just before it cost %s of that.",
                      format_duration(symptom->stalled_ns).text);
    else if (symptom->stalled_ns > 0)
        sentences_add(&finding->evidence, "%zu stall%s came with it, and cost %s of that.", stalls,
                      plural(stalls), format_duration(symptom->stalled_ns).text);
    if (symptom->hidden_ns > 0)
        sentences_add(&finding->evidence,
                      "The kernels lost %s, but %s: the device had time to spare, since the host "
                      "or other work is the limit.",
                      format_duration(symptom->hidden_ns + symptom->lost_ns).text,
                      symptom->lost_ns > 0 ? "the program lost less"
                                           : "the program's pace does not show it");
    if (finding->kind != FINDING_STEP || finding->metric == METRIC_DURATION ||
        more + copies < 1) /* their sum is exact, where each may come from a sample */
        return;
    if (more >= 1)
        sentences_add(&finding->evidence, "A slow iteration also has %.0f more kernel%s.", more,
                      plural((uint64_t)llround(more)));
    if (copies >= 1)
        sentences_add(&finding->evidence, "A slow iteration also has %.0f more transfer%s.", copies,
                      plural((uint64_t)llround(copies)));
}

void wording_describe(struct finding *finding, const struct run *run, const struct symptom *symptom,
                      const char *reason, bool live)
{
    char *what = what_happened(finding, run, symptom, live);
    finding->headline = xasprintf("%s: %s", what, reason ? reason : NO_CAUSE_FOUND);
    finding->change = change_of(finding, symptom);
    free(what);
    if (finding->kind == FINDING_OUTLIERS)
        describe_outliers(finding, run, symptom);
    else if (finding->kind == FINDING_JITTER || finding->kind == FINDING_MODES)
        describe_scatter(finding, run, symptom);
    else if ((finding->cause == CAUSE_UNEXPLAINED || finding->detail == DETAIL_ARGUMENT) &&
             !symptom->of_program)
        describe_reach(finding, run, symptom);
    describe_account(finding, symptom);
    if (finding->kind == FINDING_STEP && !symptom->of_program)
        describe_doubt(finding, run, symptom);
    if (symptom->settled_ns)
        sentences_add(&finding->evidence, "It reaches its new level at %s.",
                      format_moment((double)(symptom->settled_ns - run->origin_ns)).text);
    if (finding->kind == FINDING_WARMUP && symptom->outliers.count)
        sentences_add(&finding->evidence,
                      "This idle time comes only before each kernel's first launch.");
    else if (finding->kind == FINDING_WARMUP && finding->cause != CAUSE_UNEXPLAINED &&
             !symptom->of_program)
        describe_reach(finding, run, symptom);
}

char *wording_next_step(const struct finding *finding, const struct run *run,
                        const struct symptom *symptom)
{
    enum trace_timer timer = symptom->series->timer;
    if (finding->metric != METRIC_DURATION)
        return xstrdup("look for what the stream waits on: another device, an event, a host "
                       "callback, or a transfer that was not recorded.");
    if (timer == TRACE_TIMER_IMPORTED)
        return xstrdup("check whether the kernel's arguments or data differ in the slow launches; "
                       "record with `kwatch run` for the evidence that this file lacks.");
    if (timer == TRACE_TIMER_OPENCL || !counts_from_first(run) || symptom->slow.list.count == 0)
        return xstrdup("check whether the kernel's arguments or data differ in the slow launches, "
                       "and what else uses the device.");
    return xasprintf(
        "check whether its arguments or data differ in the slow launches (loop counts, "
        "colliding atomics, cache misses); `ncu --launch-skip %" PRId64 " -c 1`, with -k "
        "and its name, profiles one.",
        symptom->slow.list.items[0]->launch);
}
