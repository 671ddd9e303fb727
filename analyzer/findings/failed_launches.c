#include "analyzer/findings/failed_launches.h"

#include "analyzer/base/names.h"
#include "analyzer/base/units.h"
#include "analyzer/detect/shifts.h"
#include "analyzer/findings/table.h"
#include "analyzer/model/stats.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

/* They last to the end if the run goes on for less than so many of their mean intervals, or than
 * this share of its length. The latter is also how close another finding's moment must be. */
static const double QUIET_INTERVALS = 3, NEAR_SHARE = 0.05;

/* The first match counts. */
static const struct {
    const char *error; /* a shell pattern, with alternatives */
    const char *advice;
} ADVICE[] = {
    {"CL_INVALID_WORK_@(GROUP|ITEM)_SIZE",
     "the local size must divide the global size, and be within the kernel's "
     "CL_KERNEL_WORK_GROUP_SIZE."},
    {"CL_INVALID_KERNEL_ARGS", "set every argument before the launch."},
    {"*_OUT_OF_RESOURCES",
     "use a smaller block or work-group, or less shared memory or fewer registers in it."},
    {"@(*_OUT_OF_*MEMORY|*_ALLOCATION_FAILURE)", "use less memory, or free some first."},
    {"CUDA_ERROR_INVALID_VALUE",
     "check its sizes: no grid of 0, at most 1,024 threads a block, and no more shared memory than "
     "the kernel is allowed."},
    {"CUDA_ERROR_@(ILLEGAL_*|MISALIGNED_ADDRESS|LAUNCH_FAILED|ASSERT|INVALID_PC|LAUNCH_TIMEOUT)",
     "an earlier kernel has crashed, and every later call reports that; compute-sanitizer finds "
     "it."},
    {"CUDA_ERROR_@(NO_BINARY_FOR_GPU|*_PTX*)", "build the kernel for this GPU and this driver."},
    {"*", "look up that error for the call."},
};

static const char *advice_for(const struct failure *failure)
{
    size_t i = 0;

    while (fnmatch(ADVICE[i].error, failure->error, FNM_EXTMATCH) != 0 && i + 1 < COUNT_OF(ADVICE))
        i++;
    return ADVICE[i].advice;
}

static char *site_of(const struct failure *failure)
{
    const struct saved_stack *stack = failure->stack;

    return stack ? own_frame_describe(stack->frames, stack->depth, failure->kernel) : NULL;
}

char *failure_subject(const struct failure *failure)
{
    bool is_one = failure->count == 1;
    struct label count = format_count((uint64_t)failure->count);

    if (failure->kind >= TRACE_COPY)
        return xasprintf("%s transfer%s", count.text, plural(failure->count));

    char *name = name_short(failure->kernel);
    char *subject = xasprintf("%s launch%s%s%s", count.text, is_one ? "" : "es",
                              *failure->kernel ? " of " : "", *failure->kernel ? name : "");
    free(name);
    return subject;
}

struct finding finding_of_failure(const struct failure *failure, bool with_call_site)
{
    struct finding finding = finding_blank(FINDING_FAILURE, METRIC_DURATION, CAUSE_REFUSED);

    *LIST_ADD(&finding.kernels) = xstrdup(*failure->kernel ? failure->kernel : "(unknown kernel)");
    finding.error = xstrdup(failure->error);
    finding.lost_share = 0;
    finding.occurrences = failure->count;
    finding.headline = xasprintf(
        "%s fail with %s", failure->kind >= TRACE_COPY ? "Transfers" : "Launches", failure->error);
    if (failure->succeeded)
        finding.change = xasprintf("%s failed, and %s ran", format_count(failure->count).text,
                                   format_count(failure->succeeded).text);
    else
        finding.change = xasprintf("%s failed", format_count(failure->count).text);
    sentences_add(&finding.evidence,
                  "That work was never done, so the program's results may be wrong, and its times "
                  "too short.");
    finding.advice =
        xasprintf("%s Have the program check what the call returns.", advice_for(failure));
    finding.call_site = with_call_site ? site_of(failure) : NULL;
    finding.site_label = failure->kind >= TRACE_COPY ? "Called at" : NULL;
    return finding;
}

static double near_ns(const struct run *run)
{
    return NEAR_SHARE * ((double)run->until_ns - (double)run->from_ns);
}

static int64_t moment_ns(const struct run *run, int64_t time_ns)
{
    return run_device_count(run) ? MAX_OF(time_ns - run->origin_ns, 0) : 0;
}

static void place(struct finding *finding, const struct failure *failure, const struct run *run,
                  bool live)
{
    double interval_ns =
        ((double)failure->last_ns - (double)failure->first_ns) / (double)failure->count;
    bool lasts = (double)run->until_ns - (double)failure->last_ns <=
                 greater(QUIET_INTERVALS * interval_ns, near_ns(run));
    char *what = finding->headline;

    finding->at_ns = moment_ns(run, failure->first_ns);
    finding->until_ns = lasts ? TRACE_UNKNOWN : moment_ns(run, failure->last_ns);

    struct label at = format_moment((double)finding->at_ns);
    if (failure->count == 1)
        finding->headline = xasprintf("%s, once, at %s", what, at.text);
    else if (lasts)
        finding->headline = xasprintf("%s, from %s %s", what, at.text, live ? "on" : "to the end");
    else
        finding->headline = xasprintf("%s, from %s to %s", what, at.text,
                                      format_moment((double)finding->until_ns).text);
    free(what);
}

/* Whether it is the fall in time as the failures began, or the rise as they ended. */
static bool follows_from(const struct finding *finding, const struct failure *failure,
                         const struct run *run)
{
    double first_ns = (double)moment_ns(run, failure->first_ns);
    double last_ns = (double)moment_ns(run, failure->last_ns);
    bool falls = finding->after_ns < finding->before_ns;

    if (!finding->of_program || !finding_kind_is_change(finding->kind) ||
        finding->metric != METRIC_DURATION || failure->count < LEAST_VALUES)
        return false;
    if (finding->until_ns != TRACE_UNKNOWN &&
        fabs((double)finding->until_ns - first_ns) <= near_ns(run))
        return true;
    return fabs((double)finding->at_ns - (falls ? first_ns : last_ns)) <= near_ns(run);
}

static void drop_effects(struct report *report, const struct failure *failure,
                         const struct run *run)
{
    size_t kept = 0;

    for (size_t i = 0; i < report->findings.count; i++) {
        if (follows_from(&report->findings.items[i], failure, run))
            finding_free(&report->findings.items[i]);
        else
            report->findings.items[kept++] = report->findings.items[i];
    }
    report->findings.count = kept;
}

static void note_probe(struct report *report, const struct failure *failure, bool with_call_site)
{
    char *subject = failure_subject(failure), *site = with_call_site ? site_of(failure) : NULL;

    sentences_add(&report->notes,
                  "At start-up, %s failed with %s%s%s. A library may have been trying out sizes.",
                  subject, failure->error, site ? ", at " : "", site ? site : "");
    free(subject);
    free(site);
}

void failed_launches_add(struct report *report, const struct run *run,
                         const struct report_options *options)
{
    size_t listed[2] = {0}; /* of findings, and of probes */
    int64_t unlisted = 0;

    for (size_t i = 0; i < run->failures.list.count; i++) {
        const struct failure *failure = &run->failures.list.items[i];

        if (options->kernel_pattern && !table_wants(options, failure->kernel))
            continue;
        if (listed[failure->is_probe]++ >= MOST_FAILURES_LISTED) {
            unlisted += failure->count;
        } else if (failure->is_probe) {
            note_probe(report, failure, !options->skip_call_sites);
        } else {
            struct finding finding = finding_of_failure(failure, !options->skip_call_sites);

            place(&finding, failure, run, options->live);
            drop_effects(report, failure, run);
            *LIST_ADD(&report->findings) = finding;
        }
    }
    if (unlisted)
        sentences_add(&report->notes, "Failed launches that are not listed: %s.",
                      format_count((uint64_t)unlisted).text);
}
