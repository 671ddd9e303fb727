#include "analyzer/render/report_text.h"

#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"

#include <stdlib.h>

/* What is shown without --all, so that the verdict fits one screen. */
enum {
    EXPLAINED_FINDINGS = 3, /* one fewer if there are others to list */
    LISTED_FINDINGS = 6,
};

static void headline(const struct finding *finding, size_t number, FILE *out)
{
    char *label = xasprintf("%zu.", number);
    char *cost =
        xasprintf("cost %s (%s of the run)", format_duration(number_or_nan(finding->lost_ns)).text,
                  format_share(finding->lost_share).text);

    finding_headline_text(finding, label,
                          finding->kind == FINDING_DEADLINE || finding->error ? NULL : cost, out);
    free(cost);
    free(label);
}

static void findings_text(const struct report_view *view, FILE *out)
{
    size_t count = view->report->findings.count;
    size_t explained =
        view->in_full || count <= EXPLAINED_FINDINGS ? count : EXPLAINED_FINDINGS - 1;
    size_t listed = view->in_full ? count : LISTED_FINDINGS;

    for (size_t i = 0; i < count && i < listed; i++) {
        const struct finding *finding = &view->report->findings.items[i];

        if (i <= explained)
            putc('\n', out);
        headline(finding, i + 1, out);
        finding_figures_text(view, finding, out);
        if (i < explained)
            finding_reasons_text(view, finding, out);
    }
    if (count > explained)
        terminal_line(out, STYLE_DIM, "--all explains all %zu findings", count);
}

void notes_text(const struct sentences *notes, FILE *out)
{
    if (notes->list.count > 0)
        putc('\n', out);
    for (size_t i = 0; i < notes->list.count; i++) {
        size_t at = terminal_print(out, STYLE_WARNING, "Note: ");

        terminal_paragraph(out, at, at, STYLE_PLAIN, "%s", notes->list.items[i]);
    }
}

static void describe_counts(const struct report *report, FILE *text)
{
    fprintf(text, "%s launch%s", format_count(report->launches).text,
            report->launches == 1 ? "" : "es");
    if (report->graph_replays > 0)
        fprintf(text, " and %s graph replay%s", format_count(report->graph_replays).text,
                plural(report->graph_replays));
    if (report->processes > 1)
        fprintf(text, " by %d processes", report->processes);
    if (report->devices > 1)
        fprintf(text, " on %d devices", report->devices);
    if (report->from_ns > 0)
        fprintf(text, " from %s to %s", format_moment(report->from_ns).text,
                format_moment(report->until_ns).text);
    else if (report->until_ns > 0)
        fprintf(text, " in %s", format_duration(report->until_ns).text);
    if (report->start_up.ns > 0)
        fprintf(text, ", after a start-up of %s", format_duration(report->start_up.ns).text);
}

static void describe_timers(const struct report *report, FILE *text)
{
    static const char *const names[TRACE_TIMER_COUNT] = {
        [TRACE_TIMER_CUPTI] = "CUPTI",
        [TRACE_TIMER_EVENTS] = "CUDA events",
        [TRACE_TIMER_OPENCL] = "OpenCL events",
    };
    const char *joint = ", timed by";

    for (size_t timer = 0; timer < TRACE_TIMER_COUNT; timer++) {
        if (names[timer] && report->timers & 1U << timer) {
            fprintf(text, "%s %s", joint, names[timer]);
            joint = " and";
        }
    }
}

static void overview_text(const struct report *report, FILE *out)
{
    char *subject = report_subject(report), *overview;
    size_t length;
    FILE *text = xopen_memstream(&overview, &length);

    describe_counts(report, text);
    describe_timers(report, text);
    putc('.', text);
    xclose_memstream(text);

    putc('\n', out);
    terminal_paragraph(out, 0, 0, STYLE_PLAIN, "%s%s%s", subject, *subject ? ": " : "", overview);
    free(overview);
    free(subject);
}

void report_text(const struct report_view *view, FILE *out)
{
    const struct report *report = view->report;
    bool is_in_doubt = report->too_few || report->unfinished.count > 0;
    enum style style = report->findings.count ? STYLE_BAD
                       : is_in_doubt          ? STYLE_WARNING
                                              : STYLE_GOOD;

    terminal_paragraph(out, 0, 0, style, "%s", report->verdict);
    findings_text(view, out);
    pace_text(view, out);
    notes_text(&report->notes, out);
    overview_text(report, out);
    kernels_text(view, out);
    host_text(view, out);
    ranges_text(view, out);
    copies_text(view, out);
}
