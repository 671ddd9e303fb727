#include "analyzer/base/names.h"
#include "analyzer/base/terminal.h"
#include "analyzer/base/text.h"
#include "analyzer/base/units.h"
#include "analyzer/render/report_text.h"
#include "analyzer/render/text_chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    INDENT = 3,
    SPACING = 3, /* between the pieces of a line */
    WORST_SHOWN = 3,
};

static size_t columns_of(const char *text)
{
    return text_columns(text, strlen(text));
}

void finding_headline_text(const struct finding *finding, const char *label, const char *cost,
                           FILE *out)
{
    char *headline = finding->process ? xasprintf("[%s] %s", finding->process, finding->headline)
                                      : xstrdup(finding->headline);
    size_t at = terminal_print(out, STYLE_BOLD, "%s ", label), width = terminal_width(out);
    bool fits = cost && at + columns_of(headline) + SPACING + strlen(cost) <= width;

    if (fits)
        at += terminal_print(out, STYLE_BOLD, "%s", headline);
    else
        terminal_paragraph(out, at, INDENT, STYLE_BOLD, "%s", headline);
    if (cost) {
        terminal_pad(out, fits ? at : 0, width - strlen(cost));
        terminal_line(out, STYLE_WARNING, "%s", cost);
    }
    free(headline);
}

/* Makes room for a piece of so many columns: after a space, or on a new line. */
static size_t make_room(FILE *out, size_t at, size_t columns)
{
    if (at > 0 && at + SPACING + columns <= terminal_width(out))
        return terminal_pad(out, at, at + SPACING);
    if (at > 0)
        putc('\n', out);
    return terminal_pad(out, 0, INDENT);
}

static bool has_sparkline(const struct finding *finding)
{
    for (size_t i = 0; i < SPARKLINE_CELLS; i++)
        if (finding->sparkline[i] > 0)
            return true;
    return false;
}

char *finding_others_text(const struct finding *finding)
{
    size_t first = finding->node ? 2 : 1, count = finding->kernels.count;
    bool are_graphs = true;

    if (finding->of_program || count <= first)
        return NULL;
    for (size_t i = first; i < count; i++)
        are_graphs &= name_is_graph(finding->kernels.items[i]);
    return xasprintf("and %s more %s%s", format_count(count - first).text,
                     are_graphs ? "graph" : "kernel", plural(count - first));
}

void finding_figures_text(const struct report_view *view, const struct finding *finding, FILE *out)
{
    char *more = finding_others_text(finding);
    size_t at = 0;

    if (finding->of_program) {
        at = make_room(out, at, 0) + terminal_print(out, STYLE_PLAIN, "iteration");
    } else if (finding->kernels.count) {
        const char *name = kernel_name_short(&view->names, finding->kernels.items[0]);

        at = make_room(out, at, 0) + terminal_print(out, STYLE_PLAIN, "%s", name);
    }
    if (finding->change) {
        at = make_room(out, at, columns_of(finding->change));
        at += terminal_print(out, STYLE_PLAIN, "%s", finding->change);
    }
    if (has_sparkline(finding)) {
        at = make_room(out, at, SPARKLINE_CELLS);
        at += sparkline_text(finding->sparkline, out);
    }
    if (more) {
        at = make_room(out, at, strlen(more));
        at += terminal_print(out, STYLE_PLAIN, "%s", more);
        free(more);
    }
    if (at > 0)
        putc('\n', out);
}

static void append(char **list, const char *item)
{
    char *old = *list;

    *list = old ? xasprintf("%s, %s", old, item) : xstrdup(item);
    free(old);
}

/* Takes the list, and prints it unless it is empty. */
static void list_line(const char *title, char *list, enum style style, FILE *out)
{
    if (list)
        terminal_paragraph(out, 0, INDENT, style, "%s: %s.", title, list);
    free(list);
}

static char *worst_launches(const struct finding *finding, size_t limit)
{
    char *list = NULL;

    for (size_t i = 0; i < finding->worst.count && i < limit; i++) {
        const struct worst_launch *launch = &finding->worst.items[i];
        bool named = finding->kernels.count > 1 && finding->metric == METRIC_DURATION;
        char *item = xasprintf("%s at %s%s%s", format_duration(launch->value_ns).text,
                               format_moment(launch->at_ns).text, named ? " in " : "",
                               named ? launch->kernel : "");

        append(&list, item);
        free(item);
    }
    return list;
}

void finding_reasons_text(const struct report_view *view, const struct finding *finding, FILE *out)
{
    for (size_t i = 1; view->in_full && i < finding->kernels.count; i++)
        terminal_paragraph(out, 0, INDENT, STYLE_PLAIN, "%s",
                           kernel_name_short(&view->names, finding->kernels.items[i]));
    for (size_t i = 0; i < finding->evidence.list.count; i++)
        terminal_paragraph(out, 0, INDENT, STYLE_PLAIN, "%s", finding->evidence.list.items[i]);
    if (!finding->of_program || finding->worst_iterations.list.count == 0)
        list_line("Worst", worst_launches(finding, view->in_full ? WORST_LAUNCHES : WORST_SHOWN),
                  STYLE_PLAIN, out);
    if (finding->of_program || view->report->iterations.pacing != PACING_NONE)
        list_line("Slowest",
                  slow_iterations_text(&finding->worst_iterations,
                                       view->in_full ? SIZE_MAX : WORST_SHOWN),
                  STYLE_PLAIN, out);
    if (finding->of_program && finding->kernels.count)
        terminal_paragraph(out, 0, INDENT, STYLE_PLAIN, "%s: %s",
                           finding->metric == METRIC_DURATION ? "The largest part is in"
                                                              : "The largest part comes before",
                           kernel_name_short(&view->names, finding->kernels.items[0]));
    if (finding->call_site)
        terminal_paragraph(out, 0, INDENT, STYLE_PLAIN, "%s: %s", finding_site_label(finding),
                           finding->call_site);
    if (finding->range)
        terminal_paragraph(out, 0, INDENT, STYLE_PLAIN, "NVTX range: %s", finding->range);
    list_line("Ruled out", sentences_join(&finding->ruled_out), STYLE_DIM, out);
    list_line("Unknown", sentences_join(&finding->unknown), STYLE_DIM, out);
    if (finding->advice)
        terminal_paragraph(out, 0, INDENT, STYLE_PLAIN, "Try: %s", finding->advice);
}
