#include "analyzer/render/report_json.h"

#include <math.h>

static const char *const timer_keys[TRACE_TIMER_COUNT] = {
    [TRACE_TIMER_IMPORTED] = "imported",       [TRACE_TIMER_CUPTI] = "cupti",
    [TRACE_TIMER_EVENTS] = "events",           [TRACE_TIMER_OPENCL] = "opencl",
    [TRACE_UNTIMED_BUDGET] = "budget",         [TRACE_UNTIMED_IN_GRAPH] = "in_graph",
    [TRACE_UNTIMED_UNFINISHED] = "unfinished", [TRACE_UNTIMED_FAILED] = "failed",
};

static const char *const loss_keys[TRACE_LOSS_REASON_COUNT] = {
    [TRACE_LOSS_QUEUE_FULL] = "queue_full",
    [TRACE_LOSS_TIMER] = "timer",
    [TRACE_LOSS_DISK] = "disk",
    [TRACE_LOSS_MEMORY] = "memory",
    [TRACE_LOSS_DAMAGE] = "damage",
};

static const char *const kind_names[TRACE_KIND_COUNT] = {
    [TRACE_KERNEL] = "kernel",
    [TRACE_GRAPH] = "graph",
    [TRACE_COPY] = "copy",
    [TRACE_FILL] = "fill",
};

static void sentences_json(struct json *json, const char *key, const struct sentences *sentences)
{
    json_strings(json, key, sentences->list.items, sentences->list.count);
}

/* Writes an object with those of the counts that are not 0. */
static void counts_json(struct json *json, const char *key, const char *const *names,
                        const int64_t *counts, size_t count)
{
    json_begin_object(json, key);
    for (size_t i = 0; i < count; i++)
        if (counts[i] != 0)
            json_integer(json, names[i], counts[i]);
    json_end_object(json);
}

void curve_json(struct json *json, const char *key, const struct curve *curve)
{
    json_begin_object(json, key);
    json_string(json, "name", curve->name);
    json_string(json, "unit", curve->unit);
    json_begin_array(json, "times_ns");
    for (size_t i = 0; i < curve->points.count; i++)
        json_integer(json, NULL, curve->points.items[i].time_ns);
    json_end_array(json);
    json_begin_array(json, "values");
    for (size_t i = 0; i < curve->points.count; i++)
        json_number(json, NULL, curve->points.items[i].value);
    json_end_array(json);
    json_end_object(json);
}

void histogram_json(struct json *json, const struct histogram *histogram)
{
    json_begin_object(json, "histogram");
    json_number(json, "low_ns", histogram->low_ns);
    json_number(json, "high_ns", histogram->high_ns);
    if (histogram->split)
        json_numbers(json, "before", histogram->before, HISTOGRAM_BINS);
    json_numbers(json, "after", histogram->after, HISTOGRAM_BINS);
    json_end_object(json);
}

static void node_json(struct json *json, const struct finding_node *node)
{
    if (!node) {
        json_null(json, "node");
        return;
    }
    json_begin_object(json, "node");
    json_string(json, "kernel", node->kernel);
    json_string(json, "graph", node->graph);
    json_integer(json, "place", node->place);
    json_integer(json, "launches", node->launches);
    json_rounded(json, "before_ns", node->before_ns);
    json_rounded(json, "after_ns", node->after_ns);
    json_end_object(json);
}

void blame_json(struct json *json, const struct finding *finding)
{
    node_json(json, finding->node);
    json_string(json, "call_site", finding->call_site);
    json_string(json, "call_site_label", finding_site_label(finding));
    json_number(json, "explained", finding->explained);
}

static void worst_json(struct json *json, const struct finding *finding)
{
    json_begin_array(json, "worst");
    for (size_t i = 0; i < finding->worst.count; i++) {
        const struct worst_launch *launch = &finding->worst.items[i];

        json_begin_object(json, NULL);
        json_string(json, "kernel", launch->kernel);
        json_integer(json, "at_ns", launch->at_ns);
        json_integer(json, "at_launch", launch->at_launch);
        json_integer(json, "value_ns", launch->value_ns);
        json_integer(json, "usual_ns", launch->usual_ns);
        json_end_object(json);
    }
    json_end_array(json);
}

void account_json(struct json *json, const char *key, const struct account *account)
{
    json_begin_array(json, key);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (fabs(account->ns[part]) < 0.5)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "what", part_name(part));
        json_rounded(json, "ns", account->ns[part]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void slow_iterations_json(struct json *json, const char *key,
                                 const struct slow_iterations *worst)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < worst->list.count; i++) {
        const struct slow_iteration *slow = &worst->list.items[i];

        json_begin_object(json, NULL);
        json_integer(json, "number", slow->number);
        json_string(json, "range", slow->range);
        json_integer(json, "at_ns", slow->at_ns);
        json_integer(json, "ns", slow->ns);
        json_end_object(json);
    }
    json_end_array(json);
}

static void finding_iteration_json(struct json *json, const struct finding *finding)
{
    if (finding_iteration_ns(finding, 0) <= 0) {
        json_null(json, "iteration");
        return;
    }
    json_begin_object(json, "iteration");
    json_rounded(json, "before_ns", finding_iteration_ns(finding, 0));
    json_rounded(json, "after_ns", finding_iteration_ns(finding, 1));
    account_json(json, "time_before", &finding->account[0]);
    account_json(json, "time_after", &finding->account[1]);
    json_end_object(json);
}

void finding_json(struct json *json, const struct finding *finding)
{
    json_string(json, "headline", finding->headline);
    json_string(json, "kind", finding_kind_name(finding->kind));
    json_string(json, "metric", metric_name(finding->metric));
    json_string(json, "cause", cause_name(finding->cause));
    json_string(json, "detail", detail_name(finding->detail));
    json_string(json, "error", finding->error);
    json_integer(json, "device", finding->device);
    json_string(json, "process", finding->process);

    json_integer(json, "lost_ns", finding->lost_ns);
    json_number(json, "lost_share", finding->lost_share);
    json_integer(json, "at_ns", finding->at_ns);
    json_integer(json, "at_launch", finding->at_launch);
    json_integer(json, "until_ns", finding->until_ns);
    json_integer(json, "until_launch", finding->until_launch);
    json_integer(json, "period_ns", finding->period_ns);
    json_integer(json, "occurrences", finding->occurrences);
    json_number(json, "rate", finding->rate);
    json_number(json, "before_ns", finding->before_ns);
    json_number(json, "after_ns", finding->after_ns);
    json_number(json, "ratio", finding->ratio);
    json_string(json, "change", finding->change);

    sentences_json(json, "evidence", &finding->evidence);
    sentences_json(json, "ruled_out", &finding->ruled_out);
    sentences_json(json, "unknown", &finding->unknown);
    json_string(json, "advice", finding->advice);
    json_string(json, "range", finding->range);
    blame_json(json, finding);
    worst_json(json, finding);
    json_bool(json, "of_program", finding->of_program);
    finding_iteration_json(json, finding);
    slow_iterations_json(json, "worst_iterations", &finding->worst_iterations);
}

void whole_finding_json(struct json *json, const struct report_view *view,
                        const struct finding *finding)
{
    finding_json(json, finding);
    json_begin_array(json, "kernels");
    for (size_t i = 0; i < finding->kernels.count; i++)
        json_string(json, NULL, kernel_name_full(&view->names, finding->kernels.items[i]));
    json_end_array(json);
}

static void shapes_json(struct json *json, const struct report_kernel *kernel)
{
    json_begin_array(json, "shapes");
    for (size_t i = 0; i < kernel->shapes.count; i++) {
        const struct report_shape *shape = &kernel->shapes.items[i];

        json_begin_object(json, NULL);
        json_string(json, "shape", shape->text);
        json_integer(json, "device", shape->device);
        json_integer(json, "launches", shape->launches);
        json_integer(json, "total_ns", shape->total_ns);
        json_integer(json, "p10_ns", shape->p10_ns);
        json_integer(json, "p50_ns", shape->p50_ns);
        json_integer(json, "p90_ns", shape->p90_ns);
        json_integer(json, "p99_ns", shape->p99_ns);
        json_end_object(json);
    }
    json_end_array(json);
}

void kernel_json(struct json *json, const struct report_view *view,
                 const struct report_kernel *kernel)
{
    json_string(json, "name", kernel_name_full(&view->names, kernel->name));
    json_string(json, "short_name", kernel_name_short(&view->names, kernel->name));
    json_string(json, "kind", kind_names[kernel->kind]);
    json_integer(json, "launches", kernel->launches);
    json_integer(json, "timed", kernel->timed);
    json_integer(json, "total_ns", kernel->total_ns);
    json_number(json, "share", kernel->share);
    json_integer(json, "min_ns", kernel->min_ns);
    json_integer(json, "p50_ns", kernel->p50_ns);
    json_integer(json, "p99_ns", kernel->p99_ns);
    json_integer(json, "max_ns", kernel->max_ns);
    if (kernel->call_site)
        json_string(json, "call_site", kernel->call_site);
    if (kernel->shapes.count > 0)
        shapes_json(json, kernel);
}

static void facts_json(struct json *json, const struct report *report)
{
    json_begin_array(json, "facts");
    for (size_t i = 0; i < report->facts.count; i++) {
        const struct report_fact *fact = &report->facts.items[i];

        json_begin_object(json, NULL);
        json_integer(json, "device", fact->device < 0 ? TRACE_UNKNOWN : fact->device);
        json_string(json, "key", fact->key);
        json_string(json, "value", fact->value);
        json_end_object(json);
    }
    json_end_array(json);
}

static void unfinished_json(struct json *json, const struct report_view *view)
{
    json_begin_array(json, "unfinished");
    for (size_t i = 0; i < view->report->unfinished.count; i++) {
        const struct report_unfinished *launch = &view->report->unfinished.items[i];

        json_begin_object(json, NULL);
        json_string(json, "kernel", kernel_name_full(&view->names, launch->kernel));
        json_integer(json, "called_ns", launch->called_ns);
        json_end_object(json);
    }
    json_end_array(json);
}

static void iterations_json(struct json *json, const struct report_iterations *iterations)
{
    static const char *const pacings[] = {[PACING_CLOCK] = "clock", [PACING_ARRIVALS] = "requests"};

    if (iterations->count == 0) {
        json_null(json, "iterations");
        return;
    }
    json_begin_object(json, "iterations");
    json_integer(json, "count", iterations->count);
    json_integer(json, "p50_ns", iterations->p50_ns);
    json_integer(json, "p99_ns", iterations->p99_ns);
    json_integer(json, "max_ns", iterations->max_ns);
    json_rounded(json, "mean_ns", account_working_ns(&iterations->mean));
    json_string(json, "paced_by", pacings[iterations->pacing]);
    json_rounded(json, "period_ns",
                 iterations->pacing == PACING_CLOCK ? iterations->period_ns : NAN);
    account_json(json, "time", &iterations->mean);
    slow_iterations_json(json, "worst", &iterations->worst);
    json_end_object(json);
}

static void ranges_json(struct json *json, const struct report *report)
{
    json_begin_array(json, "ranges");
    for (size_t i = 0; i < report->ranges.count; i++) {
        const struct report_range *range = &report->ranges.items[i];

        json_begin_object(json, NULL);
        json_string(json, "name", range->name);
        json_integer(json, "count", range->count);
        json_integer(json, "total_ns", range->total_ns);
        json_integer(json, "p50_ns", range->p50_ns);
        json_integer(json, "p99_ns", range->p99_ns);
        json_integer(json, "max_ns", range->max_ns);
        json_end_object(json);
    }
    json_end_array(json);
}

static void host_json(struct json *json, const struct report_iterations *pace)
{
    json_begin_array(json, "host");
    for (size_t i = 0; i < pace->host.count; i++) {
        const struct report_activity *row = &pace->host.items[i];

        json_begin_object(json, NULL);
        json_string(json, "detail", detail_name(row->detail));
        json_string(json, "what", detail_noun(row->detail));
        json_string(json, "name", row->name);
        json_string(json, "call_site", row->call_site);
        json_rounded(json, "ns", row->ns);
        json_number(json, "calls", row->calls);
        json_end_object(json);
    }
    json_end_array(json);
}

static void copy_sizes_json(struct json *json, const struct report *report)
{
    json_begin_array(json, "copy_sizes");
    for (size_t i = 0; i < report->copy_sizes.count; i++) {
        const struct report_copies *copies = &report->copy_sizes.items[i];

        json_begin_object(json, NULL);
        json_string(json, "name", copies->name);
        json_integer(json, "least_bytes", (int64_t)copies->least_bytes);
        json_integer(json, "most_bytes", (int64_t)copies->most_bytes);
        json_integer(json, "count", copies->count);
        json_integer(json, "total_ns", copies->total_ns);
        json_number(json, "gb_per_s", copies->gb_per_s);
        json_end_object(json);
    }
    json_end_array(json);
}

void start_up_json(struct json *json, const struct start_up *start_up)
{
    json_begin_object(json, "start_up");
    json_rounded(json, "ns", start_up->ns);
    json_rounded(json, "building_ns", start_up->building_ns);
    json_rounded(json, "allocating_ns", start_up->allocating_ns);
    json_rounded(json, "ptx_ns", start_up->ptx_ns);
    json_end_object(json);
}

void summary_json(struct json *json, const struct report_view *view)
{
    const struct report *report = view->report;

    json_string(json, "verdict", report->verdict);
    sentences_json(json, "notes", &report->notes);
    json_bool(json, "too_few", report->too_few);
    json_number(json, "sensitivity", report->sensitivity);

    iterations_json(json, &report->iterations);
    account_json(json, "time", &report->account);
    ranges_json(json, report);
    host_json(json, &report->iterations);
    copy_sizes_json(json, report);
    start_up_json(json, &report->start_up);
    json_number(json, "debug_share", report->debug_share);

    json_integer(json, "launches", report->launches);
    json_integer(json, "untimed", report->untimed);
    json_integer(json, "lost", report->lost);
    counts_json(json, "by_timer", timer_keys, report->by_timer, TRACE_TIMER_COUNT);
    counts_json(json, "lost_by_reason", loss_keys, report->lost_by_reason, TRACE_LOSS_REASON_COUNT);
    json_integer(json, "unreadable_files", report->unreadable_files);
    json_number(json, "timed_share", report->timed_share);
    json_bool(json, "scaled", report->scaled);
    json_integer(json, "graph_replays", report->graph_replays);
    json_integer(json, "copies", report->copies);
    json_integer(json, "fills", report->fills);

    json_integer(json, "from_ns", report->from_ns);
    json_integer(json, "until_ns", report->until_ns);
    json_integer(json, "kernel_ns", report->kernel_ns);
    json_integer(json, "busy_ns", report->busy_ns);
    json_integer(json, "wait_ns", report->wait_ns);
    json_integer(json, "gap_ns", report->gap_ns);
    json_integer(json, "devices", report->devices);
    json_integer(json, "processes", report->processes);
    unfinished_json(json, view);
    facts_json(json, report);
}

static void kernels_json(struct json *json, const char *key, const struct report_view *view,
                         const struct report_kernel *kernels, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        json_begin_object(json, NULL);
        kernel_json(json, view, &kernels[i]);
        json_string(json, "symbol", kernels[i].name);
        if (view->in_detail && kernels[i].plot) {
            curve_json(json, "course", &kernels[i].plot->course);
            histogram_json(json, &kernels[i].plot->histogram);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

void report_json(const struct report_view *view, FILE *out)
{
    const struct report *report = view->report;
    struct json *json = json_new(out, JSON_INDENTED);

    json_begin_object(json, NULL);
    summary_json(json, view);
    json_begin_array(json, "findings");
    for (size_t i = 0; i < report->findings.count; i++) {
        json_begin_object(json, NULL);
        whole_finding_json(json, view, &report->findings.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
    kernels_json(json, "kernels", view, report->kernels.items, report->kernels.count);
    kernels_json(json, "transfers", view, report->transfers.items, report->transfers.count);
    json_end_object(json);
    json_free(json);
}
