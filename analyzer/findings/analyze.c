#include "analyzer/findings/analyze.h"

#include "analyzer/base/units.h"
#include "analyzer/detect/cost.h"
#include "analyzer/detect/detect.h"
#include "analyzer/detect/shifts.h"
#include "analyzer/findings/build_notes.h"
#include "analyzer/findings/collective.h"
#include "analyzer/findings/examples.h"
#include "analyzer/findings/failed_launches.h"
#include "analyzer/findings/finding.h"
#include "analyzer/findings/host_table.h"
#include "analyzer/findings/notes.h"
#include "analyzer/findings/overview.h"
#include "analyzer/findings/pace.h"
#include "analyzer/findings/table.h"

#include <math.h>

/* With less of the kernels' time judged, the report cannot call the run healthy, or must say so. */
static const double LEAST_JUDGED = 0.2, MOSTLY_JUDGED = 0.8;

bool report_wants(const struct finding *finding, const struct report_options *options)
{
    for (size_t i = 0; i < finding->kernels.count; i++)
        if (table_wants(options, finding->kernels.items[i]))
            return true;
    return false;
}

static void note_limits(struct report *report, const struct detection *detection)
{
    report->too_few = detection->judged_share < LEAST_JUDGED;
    report->sensitivity = report->too_few ? NAN : detection->sensitivity;
    if (report->too_few && report->kernels.count)
        sentences_add(
            &report->notes,
            "It takes %d timed launches of the same shape and place in the loop to judge a kernel.",
            LEAST_VALUES);
    else if (detection->judged_share < MOSTLY_JUDGED && report->kernels.count)
        sentences_add(&report->notes,
                      "%s of kernel time is in kernels with too few launches to tell: it takes %d "
                      "timed ones of the same shape and place in the loop.",
                      format_share(1 - detection->judged_share).text, LEAST_VALUES);
}

bool report_analyze(struct report *report, const struct run *run,
                    const struct report_options *options, struct error *error)
{
    struct detection detection = detect(run);
    struct symptoms *symptoms = &detection.symptoms;
    struct explanations explanations = explain(symptoms, run);
    bool read = detect_sharpen(symptoms, run, error);

    *report = (struct report){0};
    for (size_t i = 0; read && i < symptoms->list.count; i++) {
        cost_to_program(&symptoms->list.items[i], run);

        struct finding finding =
            finding_from(run, &symptoms->list.items[i], &explanations.list.items[i], options);
        if (report_wants(&finding, options))
            *LIST_ADD(&report->findings) = finding;
        else
            finding_free(&finding);
    }
    explanations_free(&explanations);
    symptoms_free(symptoms);
    if (!read)
        return false;
    collectives_excuse(report);
    failed_launches_add(report, run, options);
    pace_fill(report, run, options->plots);
    if (report->iterations.count)
        host_table_fill(&report->iterations, run, pace_device(run), !options->skip_call_sites);
    build_notes_add(report, run);
    overview_fill(report, run);
    notes_add(report, run);
    table_fill(report, run, options);
    note_limits(report, &detection);
    report_conclude(report);
    if (options->plots && !examples_fill(report, run, error)) {
        report_free(report);
        return false;
    }
    return true;
}
