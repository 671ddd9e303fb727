#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"
#include "analyzer/render/report_text.h"
#include "analyzer/render/text_chart.h"

#include <string.h>

/* What is shown without --all. */
enum {
    KERNEL_ROWS = 15,
    TRANSFER_ROWS = 4,
    DETAILED_KERNELS = 3,
    SHAPE_ROWS = 8,
};

static size_t rows_shown(const struct report_view *view, size_t count, size_t limit)
{
    /* A line that says "and 1 more" could as well be that row. */
    return view->in_full || count <= limit + 1 ? count : limit;
}

static void rest_line(size_t shown, size_t count, const char *things, FILE *out)
{
    if (shown < count)
        terminal_line(out, STYLE_DIM, "and %s more %s; --all shows them",
                      format_count(count - shown).text, things);
}

static struct label time_label(int64_t ns)
{
    return format_duration(number_or_nan(ns));
}

static int count_width(const struct report *report)
{
    int64_t all = report->launches + report->graph_replays + report->copies + report->fills;
    size_t width = strlen(format_count(all).text);

    return (int)(width > strlen("launches") ? width : strlen("launches"));
}

/* The name comes last, so that it needs no cutting and the figures stay in line. */
static void table(const struct report_view *view, const struct report_kernel *kernels, size_t count,
                  const char *title, FILE *out)
{
    int width = count_width(view->report);

    terminal_line(out, STYLE_BOLD, "%*s %8s %6s %8s %8s  %-*s  %s", width, "launches", "total",
                  "share", "p50", "p99", SPARKLINE_CELLS, "over time", title);
    for (const struct report_kernel *kernel = kernels; kernel < kernels + count; kernel++) {
        bool is_transfer = kernel->kind == TRACE_COPY || kernel->kind == TRACE_FILL;

        fprintf(out, "%*s %8s %6s %8s %8s  ", width, format_count(kernel->launches).text,
                kernel->timed ? time_label(kernel->total_ns).text : "-",
                kernel->timed && !is_transfer ? format_share(kernel->share).text : "-",
                time_label(kernel->p50_ns).text, time_label(kernel->p99_ns).text);
        sparkline_text(kernel->sparkline, out);
        terminal_line(out, STYLE_PLAIN, "  %s", kernel_name_short(&view->names, kernel->name));
    }
}

static void shapes_table(const struct report_view *view, const struct report_kernel *kernel,
                         FILE *out)
{
    size_t shown = rows_shown(view, kernel->shapes.count, SHAPE_ROWS);
    int width = count_width(view->report);

    terminal_line(out, STYLE_BOLD, "%*s %8s %8s %8s %8s %8s  shape", width, "launches", "total",
                  "p10", "p50", "p90", "p99");
    for (size_t i = 0; i < shown; i++) {
        const struct report_shape *shape = &kernel->shapes.items[i];

        fprintf(out, "%*s %8s %8s %8s %8s %8s  ", width, format_count(shape->launches).text,
                time_label(shape->total_ns).text, time_label(shape->p10_ns).text,
                time_label(shape->p50_ns).text, time_label(shape->p90_ns).text,
                time_label(shape->p99_ns).text);
        if (view->report->devices > 1)
            fprintf(out, "device %d, ", shape->device);
        terminal_line(out, STYLE_PLAIN, "%s", shape->text);
    }
    rest_line(shown, kernel->shapes.count, "shapes", out);
}

static void detail(const struct report_view *view, const struct report_kernel *kernel, FILE *out)
{
    const char *name = kernel_name_short(&view->names, kernel->name);
    const char *full_name = kernel_name_full(&view->names, kernel->name);

    putc('\n', out);
    terminal_line(out, STYLE_BOLD, "%s", name);
    if (strcmp(name, full_name) != 0)
        terminal_paragraph(out, 0, 0, STYLE_DIM, "%s", full_name);
    if (kernel->call_site)
        terminal_paragraph(out, 0, 0, STYLE_PLAIN, "Launched from: %s", kernel->call_site);
    if (kernel->timed > 0)
        terminal_line(out, STYLE_PLAIN, "Fastest %s, slowest %s.", time_label(kernel->min_ns).text,
                      time_label(kernel->max_ns).text);
    if (kernel->shapes.count > 0) {
        putc('\n', out);
        shapes_table(view, kernel, out);
    }
    if (!kernel->plot || kernel->plot->course.points.count == 0)
        return;
    putc('\n', out);
    terminal_line(out, STYLE_BOLD, "Duration over time");
    course_text(kernel->plot, view->report->from_ns, view->report->until_ns, out);
    putc('\n', out);
    terminal_line(out, STYLE_BOLD, "Launches by duration");
    histogram_text(&kernel->plot->histogram, out);
}

void kernels_text(const struct report_view *view, FILE *out)
{
    const struct report *report = view->report;
    size_t kernels = rows_shown(view, report->kernels.count, KERNEL_ROWS);
    size_t transfers = rows_shown(view, report->transfers.count, TRANSFER_ROWS);

    if (kernels > 0) {
        putc('\n', out);
        table(view, report->kernels.items, kernels, "kernel", out);
        rest_line(kernels, report->kernels.count, "kernels", out);
    }
    if (transfers > 0) {
        putc('\n', out);
        table(view, report->transfers.items, transfers, "copy or fill", out);
        rest_line(transfers, report->transfers.count, "copies and fills", out);
    }
    if (!view->in_detail)
        return;

    size_t detailed = rows_shown(view, report->kernels.count, DETAILED_KERNELS);
    for (size_t i = 0; i < detailed; i++)
        detail(view, &report->kernels.items[i], out);
    if (detailed < report->kernels.count)
        putc('\n', out);
    rest_line(detailed, report->kernels.count, "kernels match", out);
}
