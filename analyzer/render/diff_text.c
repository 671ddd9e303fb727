#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"
#include "analyzer/render/diff_view.h"
#include "analyzer/render/report_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What is shown without --all, so that the verdict fits one screen. */
enum {
    EXPLAINED_CHANGES = 3,
    LISTED_CHANGES = 8,
    KERNEL_ROWS = 12,
};

enum {
    INDENT = 3
};

static void headline(const struct finding *change, size_t number, FILE *out)
{
    struct label time = format_duration(fabs((double)change->lost_ns));
    char *label = xasprintf("%zu.", number);
    char *cost = change->lost_ns == 0
                     ? xstrdup(change->two_runs->worse ? "cost nothing" : "saved nothing")
                 : change->lost_ns < 0 ? xasprintf("saved %s", time.text)
                                       : xasprintf("cost %s (%s of the run)", time.text,
                                                   format_share(change->lost_share).text);

    finding_headline_text(change, label, change->error ? NULL : cost, out);
    free(cost);
    free(label);
}

static void figures_line(const struct diff_view *view, const struct finding *change, FILE *out)
{
    const struct two_runs *both = change->two_runs;

    if (change->of_program) {
        terminal_paragraph(out, 0, INDENT, STYLE_PLAIN, "%s", change->change);
        return;
    }

    char *more = finding_others_text(change);
    terminal_paragraph(out, 0, INDENT, STYLE_PLAIN, "%s%s%s: %s%s%s",
                       kernel_name_short(&view->names, change->kernels.items[0]),
                       both->shape ? " at " : "", both->shape ? both->shape : "", change->change,
                       more ? ", " : "", more ? more : "");
    free(more);
}

static void changes_text(const struct diff_view *view, FILE *out)
{
    size_t count = view->comparison->changes.count;
    size_t explained = view->in_full ? count : EXPLAINED_CHANGES;
    size_t listed = view->in_full ? count : LISTED_CHANGES;

    for (size_t i = 0; i < count && i < listed; i++) {
        const struct finding *change = &view->comparison->changes.items[i];

        if (i <= explained)
            putc('\n', out);
        headline(change, i + 1, out);
        figures_line(view, change, out);
        if (i < explained)
            finding_reasons_text(&(struct report_view){.report = &(struct report){0},
                                                       .names = view->names,
                                                       .in_full = view->in_full},
                                 change, out);
    }
    if (count > explained)
        terminal_line(out, STYLE_DIM, "--all explains all %zu changes", count);
}

static void environment_text(const struct differences *environment, FILE *out)
{
    if (environment->list.count == 0)
        return;
    putc('\n', out);
    terminal_line(out, STYLE_BOLD, "The environment differs in:");
    for (size_t i = 0; i < environment->list.count; i++) {
        const struct difference *setting = &environment->list.items[i];
        size_t at = terminal_print(out, STYLE_PLAIN, "%*s%-16s ", INDENT, "", setting->key);

        terminal_paragraph(out, at, at, STYLE_PLAIN, "%s -> %s", setting->value[BEFORE],
                           setting->value[AFTER]);
    }
}

static void run_text(const char *title, const struct compared_run *run, FILE *out)
{
    size_t at = terminal_print(out, STYLE_BOLD, "%-7s", title);
    char *by = run->processes > 1 ? xasprintf(" by %zu processes", run->processes) : xstrdup("");

    terminal_paragraph(out, at, at, STYLE_PLAIN, "%s: %s launch%s%s in %s, with %s in kernels",
                       run->input, format_count(run->launches).text, run->launches == 1 ? "" : "es",
                       by, format_duration(run->length_ns).text,
                       format_duration(run->kernel_ns).text);
    free(by);
}

static void table_text(const struct diff_view *view, FILE *out)
{
    static const char *const layout = "%11s %11s %9s %9s %7s  %-8s  %s";
    size_t count = view->comparison->kernels.count;
    size_t shown = view->in_full || count <= KERNEL_ROWS + 1 ? count : KERNEL_ROWS;

    putc('\n', out);
    terminal_line(out, STYLE_BOLD, "%23s %19s", "launches", "p50");
    terminal_line(out, STYLE_BOLD, layout, "before", "after", "before", "after", "level", "",
                  "kernel");
    for (size_t i = 0; i < shown; i++) {
        const struct compared_kernel *kernel = &view->comparison->kernels.items[i];
        bool too_few = strcmp(kernel->verdict, "too_few") == 0;

        terminal_line(out, STYLE_PLAIN, layout, format_count(kernel->launches[BEFORE]).text,
                      format_count(kernel->launches[AFTER]).text,
                      format_duration(kernel->p50_ns[BEFORE]).text,
                      format_duration(kernel->p50_ns[AFTER]).text,
                      format_ratio(too_few ? NAN : kernel->ratio.value).text,
                      too_few ? "too few" : kernel->verdict,
                      kernel_name_short(&view->names, kernel->name));
    }
    if (shown < count)
        terminal_line(out, STYLE_DIM, "and %s more kernels; --all shows them",
                      format_count(count - shown).text);
}

void diff_text(const struct diff_view *view, FILE *out)
{
    const struct comparison *comparison = view->comparison;
    static const enum style styles[] = {
        [OUTCOME_FINE] = STYLE_GOOD, [OUTCOME_WORSE] = STYLE_BAD, [OUTCOME_UNSURE] = STYLE_WARNING};

    terminal_paragraph(out, 0, 0, styles[comparison->outcome], "%s", comparison->verdict);
    if (comparison->pace.of_iterations)
        accounts_text("An iteration", &comparison->pace.account[BEFORE],
                      &comparison->pace.account[AFTER], out);
    changes_text(view, out);
    environment_text(&comparison->environment, out);
    notes_text(&comparison->notes, out);
    putc('\n', out);
    run_text("BEFORE", &comparison->run[BEFORE], out);
    run_text("AFTER", &comparison->run[AFTER], out);
    table_text(view, out);
}
