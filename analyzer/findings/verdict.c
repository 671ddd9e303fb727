#include "analyzer/findings/verdict.h"

#include "analyzer/base/units.h"
#include "analyzer/detect/shifts.h"

#include <math.h>
#include <stdlib.h>

/* A smaller change of an iteration is not quoted in the verdict. */
static const double LEAST_QUOTED = 0.01;

/* A run whose last quarter is slower than its first by this factor is not called healthy, even if
 * its noise can do that. */
static const double SLOWED = 1.05;

/* Nor is one whose pauses grew by this factor, since they may not be waits for requests. */
static const double RESTS_LONGER = 2;

/* Nor is one with too few iterations to judge, if the slowest is this far above the fastest. */
static const double UNEVEN = 1.25;

/* From this factor above the median, the mean is quoted too. */
static const double SKEWED = 1.1;

static bool changes_pace(const struct finding *finding)
{
    double ratio = finding_iteration_ns(finding, 1) / finding_iteration_ns(finding, 0);

    return (finding->kind == FINDING_STEP || finding->kind == FINDING_DRIFT ||
            finding->kind == FINDING_JITTER || finding->kind == FINDING_MODES ||
            finding->kind == FINDING_STRAGGLER) &&
           finding->lost_ns > 0 && fabs(ratio - 1) >= LEAST_QUOTED &&
           (ratio > 1) == (finding->ratio > 1);
}

static const struct finding *change_of_pace(const struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = &report->findings.items[i];

        if (changes_pace(finding))
            return finding;
        if (finding->kind != FINDING_WARMUP && finding->kind != FINDING_FAILURE)
            break;
    }
    return NULL;
}

static void say_change(FILE *out, const struct finding *finding)
{
    double before_ns = finding_iteration_ns(finding, 0),
           after_ns = finding_iteration_ns(finding, 1);
    struct label before = format_duration(before_ns), after = format_duration(after_ns);
    struct label at = format_moment((double)finding->at_ns),
                 ratio = format_ratio(after_ns / before_ns);

    if (finding->kind == FINDING_DRIFT && (double)finding->at_ns < 2 * before_ns)
        fprintf(out, "An iteration took %s at first, and drifted to %s (%s). ", before.text,
                after.text, ratio.text);
    else if (finding->kind == FINDING_DRIFT)
        fprintf(out, "An iteration took %s, and from %s on drifted to %s (%s). ", before.text,
                at.text, after.text, ratio.text);
    else if (finding->until_ns == TRACE_UNKNOWN)
        fprintf(out, "An iteration took %s, and takes %s from %s on (%s). ", before.text,
                after.text, at.text, ratio.text);
    else
        fprintf(out, "An iteration takes %s, but took %s %s %s to %s (%s). ", before.text,
                after.text, finding->occurrences > 1 ? "at times from" : "from", at.text,
                format_moment((double)finding->until_ns).text, ratio.text);
}

static bool changes_again(const struct report *report, const struct finding *change)
{
    for (const struct finding *other = report->findings.items;
         other < report->findings.items + report->findings.count; other++)
        if (changes_pace(other) && other->until_ns == TRACE_UNKNOWN && other->at_ns > change->at_ns)
            return true;
    return false;
}

static void say_pace(FILE *out, const struct report *report)
{
    const struct report_iterations *pace = &report->iterations;
    const struct finding *change = change_of_pace(report);

    if (change) {
        say_change(out, change);
        if (changes_again(report, change) && pace->last_ns > 0)
            fprintf(out, "It changed again, and took %s in the last quarter. ",
                    format_duration(pace->last_ns).text);
    } else if (pace->count) {
        double mean_ns = account_working_ns(&pace->mean);
        bool skewed = mean_ns > SKEWED * (double)pace->p50_ns;

        fprintf(out, "An iteration takes %s", format_duration((double)pace->p50_ns).text);
        if (skewed)
            fprintf(out, " (%s on average)", format_duration(mean_ns).text);
        fprintf(out, ", and the slowest of %s took %s. ", format_count(pace->count).text,
                format_duration((double)pace->max_ns).text);
    }
}

/* Returns whether any launch failed. */
static bool say_failures(FILE *out, const struct report *report)
{
    uint64_t count = 0;

    for (size_t i = 0; i < report->findings.count; i++)
        if (report->findings.items[i].kind == FINDING_FAILURE)
            count += (uint64_t)report->findings.items[i].occurrences;
    if (count)
        fprintf(out, "%s launch%s failed, so some work was never done. ", format_count(count).text,
                count == 1 ? "" : "es");
    return count > 0;
}

/* Returns how many changes there are. */
static size_t say_cost(FILE *out, const struct report *report)
{
    size_t count = 0;
    double lost_ns = 0, share = 0;

    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = &report->findings.items[i];

        if (!finding_kind_is_change(finding->kind))
            continue;
        count++;
        lost_ns += (double)finding->lost_ns;
        share += finding->lost_share;
    }
    if (count == 0)
        return 0;
    fprintf(out, "%zu finding%s cost ", count, plural(count));
    /* Costs on different devices, or in different processes, run side by side. */
    if (lost_ns == 0)
        fputs("the program nothing.", out);
    else if (isnan(share) || share > 1 || report->devices > 1 || report->processes > 1)
        fprintf(out, "%s of device time.", format_duration(lost_ns).text);
    else
        fprintf(out, "%s (%s of the run).", format_duration(lost_ns).text,
                format_share(share).text);
    return count;
}

/* For a tiny kernel a share would sound like blindness. */
static struct label least_seen(const struct report *report)
{
    const struct report_kernel *costliest = report->kernels.items;

    if (report->sensitivity < 0.5 || report->kernels.count == 0)
        return format_share(report->sensitivity);
    return format_duration(report->sensitivity * fmax((double)costliest->p50_ns, 1));
}

static void say_health(FILE *out, const struct report *report)
{
    const struct report_iterations *pace = &report->iterations;

    if (report->unfinished.count) {
        fputs("Nothing slowed down, but not every kernel was seen to end.", out);
    } else if (report->launches + report->graph_replays == 0) {
        fputs(report->lost ? "Nothing can be told: all launches were lost."
                           : "No kernel was launched.",
              out);
    } else if (report->too_few) {
        fputs("Too few timed launches to tell whether anything changed.", out);
    } else if (report->narrowed) {
        fputs("No change was found in the chosen kernels; the rest of the program is left out.",
              out);
    } else if (pace->count && pace->pacing != PACING_ARRIVALS &&
               pace->last_ns > SLOWED * pace->first_ns) {
        fprintf(out,
                "No change stands out from how much they vary, though those of the last quarter "
                "took longer than those of the first (%s).",
                format_ratio(pace->last_ns / pace->first_ns).text);
    } else if (pace->count && pace->count < LEAST_VALUES &&
               (double)pace->max_ns > UNEVEN * (double)pace->min_ns) {
        fputs("No kernel changed, but so few iterations cannot show whether the pace did.", out);
    } else if (pace->pacing == PACING_ARRIVALS && pace->rest_ratio > RESTS_LONGER &&
               isfinite(pace->rest_ratio)) {
        fprintf(out,
                "The work did not change, but the pauses in the last quarter were longer than in "
                "the first (%s): fewer requests came, or its input is slower.",
                format_ratio(pace->rest_ratio).text);
    } else if (report->findings.count) {
        fputs("Nothing changed.", out);
    } else {
        fprintf(out, "Healthy%s: no step, drift, jitter or outliers that matter.",
                report->scaled                       ? " in the launches that were timed"
                : report->lost || report->is_damaged ? " in the launches that were recorded"
                                                     : "");
    }
}

char *verdict_on_pace(const struct finding *finding)
{
    char *text;
    size_t length;

    if (!changes_pace(finding))
        return NULL;

    FILE *out = xopen_memstream(&text, &length);
    say_change(out, finding);
    xclose_memstream(out);
    text[length - 1] = '\0'; /* the space before a next sentence */
    return text;
}

char *verdict_of(const struct report *report)
{
    char *text;
    size_t length;
    FILE *out = xopen_memstream(&text, &length);
    bool said[FINDING_KIND_COUNT] = {0};

    bool has_failed = say_failures(out, report);
    say_pace(out, report);
    size_t changes = say_cost(out, report);
    if (changes == 0 && has_failed)
        fputs("No slowdown was found in the rest.", out);
    else if (changes == 0)
        say_health(out, report);
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = &report->findings.items[i];

        if (finding->kind == FINDING_BOTTLENECK && !said[finding->kind])
            fprintf(out, " The device starves for %s of the time all along.",
                    format_share(1 - 1 / finding->ratio).text);
        if (finding->kind == FINDING_DEADLINE && !said[finding->kind])
            fprintf(out, " %s iteration%s missed the deadline.",
                    format_count(finding->occurrences).text, plural(finding->occurrences));
        said[finding->kind] = true;
    }
    if (changes == 0 && !has_failed && !isnan(report->sensitivity) && !report->unfinished.count)
        fprintf(out, " A lasting change of %s in the costliest kernel would have been seen.",
                least_seen(report).text);
    xclose_memstream(out);
    return text;
}
