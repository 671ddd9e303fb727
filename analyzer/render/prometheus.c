#include "analyzer/base/text.h"
#include "analyzer/render/report_view.h"
#include "analyzer/render/watch_output.h"
#include "preload/trace/facts.h"

#include <math.h>
#include <stdlib.h>

/* The samples of one metric for one process. */
struct samples {
    const char *metric;
    const struct watched_process *process;
    const struct report_view *view;
    FILE *out;
};

static void write_label(const char *name, const char *value, FILE *out)
{
    char *printable = text_printable(value);

    fprintf(out, "%s=\"", name);
    for (const char *next = printable; *next; next++) {
        if (*next == '"' || *next == '\\')
            putc('\\', out);
        putc(*next, out);
    }
    putc('"', out);
    free(printable);
}

/* `labels` has names and values in turn, and ends with NULL. A value of NULL leaves a label out. */
static void write_sample(const struct samples *samples, const char *const *labels, double value)
{
    if (isnan(value))
        return;
    fprintf(samples->out, "%s{", samples->metric);
    write_label("process", samples->process->name, samples->out);
    for (; labels && labels[0]; labels += 2) {
        if (labels[1]) {
            putc(',', samples->out);
            write_label(labels[0], labels[1], samples->out);
        }
    }
    fprintf(samples->out, "} %.15g\n", value);
}

static void process_info(const struct samples *samples)
{
    static const char *const keys[] = {FACT_PROGRAM, FACT_HOST, FACT_PID, FACT_RANK};
    const char *labels[2 * COUNT_OF(keys) + 1] = {NULL};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        labels[2 * i] = keys[i];
        labels[2 * i + 1] = process_fact(samples->process, keys[i]);
    }
    write_sample(samples, labels, 1);
}

static void launches(const struct samples *samples)
{
    write_sample(samples, NULL, (double)samples->process->totals.launches);
}

static void untimed(const struct samples *samples)
{
    write_sample(samples, NULL, (double)samples->process->totals.untimed);
}

static void lost(const struct samples *samples)
{
    write_sample(samples, NULL, (double)samples->process->totals.lost);
}

static void kernel_time(const struct samples *samples)
{
    write_sample(samples, NULL, samples->process->totals.kernel_ns / 1e9);
}

static void last_launch(const struct samples *samples)
{
    int64_t unix_ns = process_unix_ns(samples->process, samples->process->last_launch_ns);

    write_sample(samples, NULL, number_or_nan(unix_ns) / 1e9);
}

/* Each kind has a sample from the start, so that a rise from 0 is seen as one. */
static void findings(const struct samples *samples)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        write_sample(samples, (const char *[]){"kind", finding_kind_name(kind), NULL},
                     (double)samples->process->totals.findings[kind]);
}

static void active_findings(const struct samples *samples)
{
    const struct ledger *ledger = &samples->process->ledger;
    unsigned counts[FINDING_KIND_COUNT][CAUSE_COUNT] = {{0}};

    for (size_t i = 0; i < ledger->entries.count; i++) {
        const struct entry *entry = &ledger->entries.items[i];

        counts[entry->kind][entry->event.cause] += entry_is_active(entry);
    }
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            if (counts[kind][cause] > 0)
                write_sample(samples,
                             (const char *[]){"kind", finding_kind_name(kind), "cause",
                                              cause_name(cause), NULL},
                             counts[kind][cause]);
}

static void kernel_durations(const struct samples *samples, bool is_tail)
{
    const struct report *report = samples->view->report;

    for (size_t i = 0; i < report->kernels.count && i < LIVE_KERNELS_MEASURED; i++) {
        const struct report_kernel *kernel = &report->kernels.items[i];
        const char *name = kernel_name_short(&samples->view->names, kernel->name);
        const char *kind = kernel->kind == TRACE_GRAPH ? "graph" : NULL;

        write_sample(samples, (const char *[]){"kernel", name, "kind", kind, NULL},
                     number_or_nan(is_tail ? kernel->p99_ns : kernel->p50_ns) / 1e9);
    }
}

static void kernel_p50(const struct samples *samples)
{
    kernel_durations(samples, false);
}

static void kernel_p99(const struct samples *samples)
{
    kernel_durations(samples, true);
}

static void iteration_time(const struct samples *samples, int64_t ns)
{
    if (samples->view->report->iterations.count)
        write_sample(samples, NULL, (double)ns / 1e9);
}

static void iteration_p50(const struct samples *samples)
{
    iteration_time(samples, samples->view->report->iterations.p50_ns);
}

static void iteration_p99(const struct samples *samples)
{
    iteration_time(samples, samples->view->report->iterations.p99_ns);
}

/* Each part has a sample, so that one that grows from nothing is seen to. */
static void write_account(const struct samples *samples, const struct account *account,
                          double unit_ns)
{
    for (enum part part = 0; account_total_ns(account) > 0 && part < PART_COUNT; part++)
        write_sample(samples, (const char *[]){"part", part_name(part), NULL},
                     fmax(account->ns[part], 0) / unit_ns);
}

static void iteration_parts(const struct samples *samples)
{
    write_account(samples, &samples->view->report->iterations.mean, 1e9);
}

static void device_parts(const struct samples *samples)
{
    const struct account *account = &samples->view->report->account;

    write_account(samples, account, account_total_ns(account));
}

static const struct {
    const char *name, *type, *help;
    void (*write)(const struct samples *samples);
} metrics[] = {
    {"kwatch_process_info", "gauge", "A watched process, and what it is.", process_info},
    {"kwatch_launches_total", "counter", "Kernel launches, timed or not.", launches},
    {"kwatch_untimed_launches_total", "counter", "Kernel launches with no time.", untimed},
    {"kwatch_lost_launches_total", "counter", "Launches missing from the trace.", lost},
    {"kwatch_kernel_seconds_total", "counter", "Device time of the timed launches.", kernel_time},
    {"kwatch_last_launch_timestamp_seconds", "gauge", "Unix time of the last launch.", last_launch},
    {"kwatch_findings_total", "counter", "Findings that were printed.", findings},
    {"kwatch_active_findings", "gauge", "Findings that still hold.", active_findings},
    {"kwatch_iteration_p50_seconds", "gauge", "Recent median time of an iteration.", iteration_p50},
    {"kwatch_iteration_p99_seconds", "gauge", "Recent 99th percentile of that.", iteration_p99},
    {"kwatch_iteration_part_seconds", "gauge", "A recent mean iteration, by part.",
     iteration_parts},
    {"kwatch_device_time_ratio", "gauge", "Recent share of the devices' time, by part.",
     device_parts},
    {"kwatch_kernel_p50_seconds", "gauge", "Recent median duration of a kernel.", kernel_p50},
    {"kwatch_kernel_p99_seconds", "gauge", "Recent 99th percentile of a kernel.", kernel_p99},
};

void prometheus_text(const struct watched_process *const *processes, FILE *out)
{
    LIST(struct report_view) views = {0};

    for (size_t i = 0; processes[i]; i++)
        *LIST_ADD(&views) = report_view_of(&processes[i]->reports[VIEW_RECENT]);
    for (size_t m = 0; m < COUNT_OF(metrics); m++) {
        const char *name = metrics[m].name;

        fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, metrics[m].help, name, metrics[m].type);
        for (size_t i = 0; i < views.count; i++)
            metrics[m].write(&(struct samples){name, processes[i], &views.items[i], out});
    }
    for (size_t i = 0; i < views.count; i++)
        report_view_free(&views.items[i]);
    free(views.items);
}
