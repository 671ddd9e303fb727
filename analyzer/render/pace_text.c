/* The tables of a report that are about the program: its account, its ranges and its copies. */
#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"
#include "analyzer/render/report_text.h"
#include "analyzer/render/text_chart.h"

#include <math.h>
#include <stdlib.h>

enum {
    INDENT = 3,
    ROWS_SHOWN = 5, /* of ranges and of copies, without --all */
    WORST_SHOWN = 3,
};

/* Of an iteration: a part that is smaller on both sides gets no row. */
static const double LEAST_SHOWN = 0.001;

static const char *const part_titles[PART_COUNT] = {
    [PART_KERNELS] = "kernels",
    [PART_TRANSFERS] = "transfers that nothing hides",
    [PART_WAITING] = "waiting to start",
    [PART_HOST] = "the host has not launched yet",
    [PART_IDLE] = "idle",
    [PART_REST] = "rest",
    [PART_RECORDER] = "kwatch itself",
    [PART_UNTIMED] = "launches that were not timed",
    [PART_HOLE] = "missing from the trace",
};

const char *part_title(enum part part)
{
    return part_titles[part];
}

void accounts_text(const char *title, const struct account *before, const struct account *after,
                   FILE *out)
{
    double total_ns = fmax(account_total_ns(before), after ? account_total_ns(after) : 0);

    putc('\n', out);
    terminal_line(out, STYLE_DIM, "%-33s %9s %9s", title, after ? "before" : "time",
                  after ? "after" : "share");
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (fmax(before->ns[part], after ? after->ns[part] : 0) < LEAST_SHOWN * total_ns)
            continue;
        terminal_line(out, STYLE_PLAIN, "%*s%-30s %9s %9s", INDENT, "", part_titles[part],
                      format_duration(fmax(before->ns[part], 0)).text,
                      after ? format_duration(fmax(after->ns[part], 0)).text
                            : format_share(before->ns[part] / total_ns).text);
    }
}

char *slow_iterations_text(const struct slow_iterations *worst, size_t most)
{
    struct sentences items = {0};

    for (size_t i = 0; i < worst->list.count && i < most; i++) {
        const struct slow_iteration *slow = &worst->list.items[i];
        char *number = slow->number == TRACE_UNKNOWN
                           ? xstrdup("between iterations")
                           : xasprintf("in iteration %s", format_count(slow->number).text);

        sentences_add(&items, "%s %s%s%s%s at %s", format_duration((double)slow->ns).text, number,
                      slow->range ? " (" : "", slow->range ? slow->range : "",
                      slow->range ? ")" : "", format_moment((double)slow->at_ns).text);
        free(number);
    }

    char *text = sentences_join(&items);
    sentences_free(&items);
    return text;
}

static void rest_text(const struct report_view *view, FILE *out)
{
    const struct report_iterations *pace = &view->report->iterations;
    char *worst =
        slow_iterations_text(&pace->worst, view->in_full ? WORST_ITERATIONS : WORST_SHOWN);
    char *reason = pace->pacing == PACING_CLOCK ? xasprintf("starts an iteration every %s",
                                                            format_duration(pace->period_ns).text)
                                                : xstrdup("waits for requests");

    terminal_paragraph(out, 0, 0, STYLE_PLAIN,
                       "The program %s, and its rest is no part of an iteration's time. 99%% take "
                       "%s or less. Slowest: %s.",
                       reason, format_duration((double)pace->p99_ns).text, worst);
    free(reason);
    free(worst);
}

static bool has_two_sides(const struct finding *finding)
{
    return finding->kind != FINDING_BOTTLENECK && finding->kind != FINDING_WARMUP &&
           finding_iteration_ns(finding, 0) > 0;
}

void pace_text(const struct report_view *view, FILE *out)
{
    const struct report *report = view->report;
    size_t first = 0;

    while (first < report->findings.count && !has_two_sides(&report->findings.items[first]))
        first++;
    if (first < report->findings.count) {
        const struct finding *finding = &report->findings.items[first];
        char *title = xasprintf("An iteration, in finding %zu", first + 1);

        accounts_text(title, &finding->account[0], &finding->account[1], out);
        free(title);
    } else if (report->iterations.count) {
        accounts_text("A mean iteration", &report->iterations.mean, NULL, out);
    } else if (account_total_ns(&report->account) > 0) {
        accounts_text("The run, which has no loop", &report->account, NULL, out);
    }
    if (report->iterations.count && report->iterations.pacing != PACING_NONE)
        rest_text(view, out);
}

static size_t rows_shown(const struct report_view *view, size_t count)
{
    return view->in_full || count < ROWS_SHOWN ? count : ROWS_SHOWN;
}

void host_text(const struct report_view *view, FILE *out)
{
    const struct report_iterations *pace = &view->report->iterations;

    if (pace->host.count == 0 || view->in_detail)
        return;
    putc('\n', out);
    terminal_line(out, STYLE_DIM, "%8s %8s  %s", "calls", "time", "the host, in a mean iteration");
    for (size_t i = 0; i < rows_shown(view, pace->host.count); i++) {
        const struct report_activity *row = &pace->host.items[i];

        terminal_line(out, STYLE_PLAIN, "%8s %8s  %s%s%s%s%s", format_rate(row->calls).text,
                      format_duration(row->ns).text, detail_noun(row->detail),
                      row->name ? " in " : "", row->name ? row->name : "",
                      row->call_site ? ", at " : "", row->call_site ? row->call_site : "");
    }
}

void ranges_text(const struct report_view *view, FILE *out)
{
    const struct report *report = view->report;

    if (report->ranges.count == 0 || view->in_detail)
        return;
    putc('\n', out);
    terminal_line(out, STYLE_DIM, "%8s %8s %8s %8s %8s  %s", "times", "total", "p50", "p99", "max",
                  "NVTX range");
    for (size_t i = 0; i < rows_shown(view, report->ranges.count); i++) {
        const struct report_range *range = &report->ranges.items[i];

        terminal_line(out, STYLE_PLAIN, "%8s %8s %8s %8s %8s  %.*s",
                      format_count(range->count).text,
                      format_duration((double)range->total_ns).text,
                      format_duration((double)range->p50_ns).text,
                      format_duration((double)range->p99_ns).text,
                      format_duration((double)range->max_ns).text,
                      view->in_full ? -1 : (int)terminal_width(out) / 3, range->name);
    }
}

void copies_text(const struct report_view *view, FILE *out)
{
    const struct report *report = view->report;

    if (report->copy_sizes.count == 0 || view->in_detail)
        return;
    putc('\n', out);
    terminal_line(out, STYLE_DIM, "%8s %8s %8s  %s", "copies", "total", "GB/s", "size");
    for (size_t i = 0; i < rows_shown(view, report->copy_sizes.count); i++) {
        const struct report_copies *copies = &report->copy_sizes.items[i];
        bool varies = copies->most_bytes > copies->least_bytes;

        terminal_line(
            out, STYLE_PLAIN, "%8s %8s %8.*f  %s of %s%s%s", format_count(copies->count).text,
            format_duration((double)copies->total_ns).text, copies->gb_per_s < 1 ? 3 : 1,
            copies->gb_per_s, copies->name, format_bytes((double)copies->least_bytes).text,
            varies ? " to " : "", varies ? format_bytes((double)copies->most_bytes).text : "");
    }
}
