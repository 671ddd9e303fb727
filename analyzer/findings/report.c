#include "analyzer/findings/report.h"

#include "analyzer/findings/verdict.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_COPY_SIZES = 256 /* every size of every direction that there is */
};

struct finding finding_blank(enum finding_kind kind, enum metric metric, enum cause cause)
{
    struct finding finding = {.kind = kind, .metric = metric, .cause = cause};
    finding.at_ns = finding.at_launch = finding.until_ns = finding.until_launch = TRACE_UNKNOWN;
    finding.period_ns = finding.occurrences = TRACE_UNKNOWN;
    finding.lost_share = finding.rate = finding.explained = NAN;
    finding.before_ns = finding.after_ns = finding.ratio = NAN;
    for (int i = 0; i < SPARKLINE_CELLS; i++)
        finding.sparkline[i] = NAN;
    return finding;
}

bool report_add_unfinished(struct report *report, const char *kernel, int64_t called_ns)
{
    for (size_t i = 0; i < report->unfinished.count; i++)
        if (strcmp(report->unfinished.items[i].kernel, kernel) == 0)
            return false;
    if (report->unfinished.count == REPORT_MOST_UNFINISHED)
        return false;
    *LIST_ADD(&report->unfinished) = (struct report_unfinished){xstrdup(kernel), called_ns};
    return true;
}

/* Work that is not done comes first, and what changed before a limit that was there all along. */
static int urgency_of(const struct finding *finding)
{
    return (finding->kind == FINDING_FAILURE) - (finding->kind == FINDING_BOTTLENECK);
}

static int by_time_lost(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = urgency_of(b) - urgency_of(a);

    order = order ? order : stats_by_leading_key(&b->lost_ns, &a->lost_ns);
    return order ? order : stats_by_leading_key(&a->at_ns, &b->at_ns);
}

static int by_total(const void *left, const void *right)
{
    const struct report_kernel *a = left, *b = right;
    int order = stats_by_leading_key(&b->total_ns, &a->total_ns);
    return order ? order : strcmp(a->name, b->name);
}

/* Returns the sum of their totals. */
static int64_t rank_kernels(struct report_kernel *kernels, size_t count)
{
    double sum_ns = 0;
    if (count > 1)
        qsort(kernels, count, sizeof *kernels, by_total);
    for (size_t i = 0; i < count; i++)
        sum_ns += (double)kernels[i].total_ns;
    for (size_t i = 0; i < count; i++)
        kernels[i].share = sum_ns > 0 ? (double)kernels[i].total_ns / sum_ns : 0;
    int64_t exact_ns = 0;
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(exact_ns, kernels[i].total_ns, &exact_ns))
            return INT64_MAX;
    return exact_ns;
}

/* Sizes within a factor of four count together, since a copy's speed changes slowly with them. */
static int size_class(uint64_t bytes)
{
    return ilogb((double)bytes) / 2;
}

void report_add_copies(struct report *report, const struct report_copies *copies)
{
    struct report_copies *row = report->copy_sizes.items, *end = row + report->copy_sizes.count;

    while (row != end && (size_class(row->least_bytes) != size_class(copies->least_bytes) ||
                          strcmp(row->name, copies->name) != 0))
        row++;
    if (row == end && report->copy_sizes.count == MOST_COPY_SIZES)
        return;
    if (row == end) {
        row = LIST_ADD(&report->copy_sizes);
        *row = (struct report_copies){.name = xstrdup(copies->name), .least_bytes = UINT64_MAX};
    }
    row->least_bytes = MIN_OF(row->least_bytes, copies->least_bytes);
    row->most_bytes = MAX_OF(row->most_bytes, copies->most_bytes);
    row->total_ns = MIN_OF(row->total_ns + copies->total_ns, INT64_C(1) << 61);
    row->count += copies->count;
    row->bytes += copies->bytes;
    row->gb_per_s = row->bytes / greater((double)row->total_ns, 1);
}

static int by_falling_total(const void *left, const void *right)
{
    return stats_by_leading_key(right, left);
}

void report_conclude(struct report *report)
{
    if (report->findings.count > 1)
        qsort(report->findings.items, report->findings.count, sizeof(struct finding), by_time_lost);
    report->kernel_ns = rank_kernels(report->kernels.items, report->kernels.count);
    rank_kernels(report->transfers.items, report->transfers.count);
    if (report->ranges.count > 1)
        qsort(report->ranges.items, report->ranges.count, sizeof(struct report_range),
              by_falling_total);
    if (report->copy_sizes.count > 1)
        qsort(report->copy_sizes.items, report->copy_sizes.count, sizeof(struct report_copies),
              by_falling_total);
    free(report->verdict);
    report->verdict = verdict_of(report);
}

static void plot_free(struct plot *plot)
{
    free(plot->course.points.items);
    for (size_t i = 0; i < plot->evidence.count; i++)
        free(plot->evidence.items[i].points.items);
    free(plot->evidence.items);
    for (size_t i = 0; i < plot->marks.count; i++)
        free(plot->marks.items[i].kernel);
    free(plot->marks.items);
    free(plot->spells.items);
}

void slow_iterations_free(struct slow_iterations *worst)
{
    for (size_t i = 0; i < worst->list.count; i++)
        free(worst->list.items[i].range);
    free(worst->list.items);
}

void finding_free(struct finding *finding)
{
    for (size_t i = 0; i < finding->kernels.count; i++)
        free(finding->kernels.items[i]);
    free(finding->kernels.items);
    for (size_t i = 0; i < finding->worst.count; i++)
        free(finding->worst.items[i].kernel);
    free(finding->worst.items);
    slow_iterations_free(&finding->worst_iterations);
    sentences_free(&finding->evidence);
    sentences_free(&finding->ruled_out);
    sentences_free(&finding->unknown);
    free(finding->process);
    free(finding->headline);
    free(finding->change);
    free(finding->advice);
    free(finding->error);
    free(finding->range);
    free(finding->call_site);
    plot_free(&finding->plot);
    for (size_t i = 0; i < finding->stacks.count; i++) {
        free(finding->stacks.items[i].kernel);
        stack_lines_free(&finding->stacks.items[i].lines);
    }
    free(finding->stacks.items);
    excerpts_free(&finding->examples);
    if (finding->node) {
        free(finding->node->kernel);
        free(finding->node->graph);
        free(finding->node);
    }
    if (finding->two_runs) {
        free(finding->two_runs->replaced);
        free(finding->two_runs->shape);
        differences_free(&finding->two_runs->attributes);
        free(finding->two_runs);
    }
}

void report_kernel_free(struct report_kernel *kernel)
{
    for (size_t i = 0; i < kernel->shapes.count; i++)
        free(kernel->shapes.items[i].text);
    free(kernel->shapes.items);
    if (kernel->plot)
        plot_free(kernel->plot);
    free(kernel->plot);
    free(kernel->name);
    free(kernel->call_site);
}

void report_free(struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++)
        finding_free(&report->findings.items[i]);
    for (size_t i = 0; i < report->kernels.count; i++)
        report_kernel_free(&report->kernels.items[i]);
    for (size_t i = 0; i < report->transfers.count; i++)
        report_kernel_free(&report->transfers.items[i]);
    for (size_t i = 0; i < report->facts.count; i++) {
        free(report->facts.items[i].key);
        free(report->facts.items[i].value);
    }
    for (size_t i = 0; i < report->unfinished.count; i++)
        free(report->unfinished.items[i].kernel);
    for (size_t i = 0; i < report->ranges.count; i++)
        free(report->ranges.items[i].name);
    for (size_t i = 0; i < report->iterations.host.count; i++) {
        free(report->iterations.host.items[i].name);
        free(report->iterations.host.items[i].call_site);
    }
    free(report->iterations.host.items);
    for (size_t i = 0; i < report->copy_sizes.count; i++)
        free(report->copy_sizes.items[i].name);
    free(report->ranges.items);
    free(report->copy_sizes.items);
    slow_iterations_free(&report->iterations.worst);
    plot_free(&report->iterations.plot);
    free(report->iterations.periods.items);
    excerpts_free(&report->iterations.examples);
    free(report->findings.items);
    free(report->kernels.items);
    free(report->transfers.items);
    free(report->facts.items);
    free(report->unfinished.items);
    sentences_free(&report->notes);
    for (size_t i = 0; i < BUILD_NOTE_COUNT; i++)
        free(report->build_notes[i]);
    free(report->verdict);
    *report = (struct report){0};
}
