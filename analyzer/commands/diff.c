#include "analyzer/base/kernel_names.h"
#include "analyzer/base/output_file.h"
#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"
#include "analyzer/commands/commands.h"
#include "analyzer/commands/report.h"
#include "analyzer/compare/compare.h"
#include "analyzer/input/unreadable.h"
#include "analyzer/render/html.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const telemetry_options[SIDE_COUNT] = {"telemetry-before", "telemetry-after"};

static bool parse_percentage(const char *text, double *share)
{
    char *end;

    *share = strtod(text, &end) / 100;
    if (end == text || !isfinite(*share) || *share < 0)
        return false;
    end += strspn(end, " ");
    return *end == '\0' || strcmp(end, "%") == 0;
}

/* The operands are the baselines, and then AFTER. */
static bool find_run(struct recordings *found, const struct invocation *invocation, size_t operand,
                     struct error *error)
{
    size_t baselines = invocation->operand_count - 1;
    enum side side = operand < baselines ? BEFORE : AFTER;
    const char *telemetry = option_value(invocation, telemetry_options[side]);

    if (!command_find_inputs(found, invocation, &invocation->operands[operand], 1, error))
        return false;
    if (!telemetry)
        return true;
    if (!command_has_one_process(found) || (side == BEFORE && baselines > 1))
        return error_set(error, "--%s goes with one process's input, not %zu",
                         telemetry_options[side],
                         found->list.count * (side == BEFORE ? baselines : 1));
    found->list.items[0].telemetry_path = telemetry;
    output_file_protect(telemetry);
    return true;
}

static bool is_met(const struct diff_view *view, double share)
{
    const struct comparison *comparison = view->comparison;
    const struct compared_pace *pace = &comparison->pace;

    if (comparison->changes.count && comparison->changes.items->error) {
        terminal_note("--fail-on is met by change 1: launches fail with %s",
                      comparison->changes.items->error);
        return true;
    }
    if (pace->slowdown >= share) {
        terminal_note("--fail-on is met by the time of %s: %s",
                      pace->of_iterations ? "an iteration" : "the same work",
                      format_ratio(pace->ratio.value).text);
        return true;
    }
    if (pace->tail_slowdown >= share) {
        terminal_note("--fail-on is met by the slowest iterations: %s",
                      format_ratio(1 + pace->tail_slowdown).text);
        return true;
    }
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct finding *change = &comparison->changes.items[i];

        if (change->two_runs->worse && change->two_runs->slowdown >= share) {
            terminal_note("--fail-on is met by change %zu: %s, %s", i + 1,
                          kernel_name_short(&view->names, change->kernels.items[0]),
                          format_ratio(1 + change->two_runs->slowdown).text);
            return true;
        }
    }
    return false;
}

/* A gate that compared next to nothing must not pass. */
static int gate(const struct diff_view *view, double share)
{
    fflush(stdout);
    if (is_met(view, share))
        return STATUS_CONDITION_MET;
    if (view->comparison->outcome != OUTCOME_UNSURE)
        return STATUS_DONE;
    terminal_note("--fail-on cannot be judged: too little was timed in both runs");
    return STATUS_BAD_INPUT;
}

static bool write_page(const struct diff_view *view, const char *path, struct error *error)
{
    struct output_file file;

    if (!output_file_open(&file, path, output_file_mode_of_inputs(), error))
        return false;

    /* A page gets passed on, and the folders above an input tell whose it is. */
    struct comparison shown = *view->comparison;
    char *inputs[SIDE_COUNT];
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        inputs[side] = xstrdup(shown.run[side].input);
        shown.run[side].input = basename(inputs[side]);
    }
    diff_html(&(struct diff_view){.comparison = &shown, .names = view->names}, file.stream);
    free(inputs[BEFORE]);
    free(inputs[AFTER]);
    return output_file_commit(&file, error);
}

static int show(const struct invocation *invocation, const struct comparison *comparison,
                double failing_share)
{
    const char *page = option_value(invocation, "html");
    struct diff_view view = diff_view_of(comparison);
    struct error error;

    if (page && !write_page(&view, page, &error)) {
        diff_view_free(&view);
        return command_fail(&error);
    }
    view.in_full = option_value(invocation, "all");
    if (option_value(invocation, "json"))
        diff_json(&view, stdout);
    else
        diff_text(&view, stdout);

    int status = isnan(failing_share) ? STATUS_DONE : gate(&view, failing_share);
    diff_view_free(&view);
    return status;
}

static bool compare_readable(struct comparison *comparison, const struct compare_request *request,
                             struct recordings *runs, struct error *error)
{
    while (!compare_runs(comparison, request, error)) {
        size_t run = 0;

        while (run <= request->baselines && !unreadable_leave_out(&runs[run], error))
            run++;
        if (run > request->baselines)
            return false;
    }
    for (size_t run = 0; run <= request->baselines; run++)
        unreadable_note(&runs[run], &comparison->notes);
    return true;
}

static int compare_and_show(const struct invocation *invocation, struct compare_request *request,
                            struct recordings *runs, double failing_share)
{
    struct comparison comparison;
    struct error error;

    request->runs = runs;
    for (size_t run = 0; run <= request->baselines; run++)
        if (!find_run(&runs[run], invocation, run, &error))
            return command_fail(&error);
    if (!compare_readable(&comparison, request, runs, &error))
        return command_fail(&error);

    int status = show(invocation, &comparison, failing_share);
    for (size_t run = 0; run <= request->baselines; run++)
        if (!isnan(failing_share) && status == STATUS_DONE && runs[run].unreadable.list.count) {
            terminal_note("--fail-on cannot be judged: a file could not be read");
            status = STATUS_BAD_INPUT;
        }
    comparison_free(&comparison);
    return status;
}

static int diff(const struct invocation *invocation)
{
    const char *fail_on = option_value(invocation, "fail-on");
    const char *page = option_value(invocation, "html");
    struct compare_request request = {
        .names = invocation->operands,
        .baselines = invocation->operand_count - 1,
        .kernel_pattern = option_value(invocation, "kernel"),
    };
    struct error error;
    double failing_share = NAN;

    if (fail_on && !parse_percentage(fail_on, &failing_share))
        return command_misused(invocation, "--fail-on: '%s' is not a percentage such as 5%%",
                               fail_on);
    if (!report_parse_range(&request.range, invocation, &error))
        return command_misused(invocation, "%s", error.message);
    if (page && !command_check_output(page, ".html", &error))
        return command_fail(&error);

    struct recordings *runs = xcalloc(invocation->operand_count, sizeof *runs);
    int status = compare_and_show(invocation, &request, runs, failing_share);
    for (size_t run = 0; run <= request.baselines; run++)
        recordings_free(&runs[run]);
    free(runs);
    return status;
}

static const struct command_option diff_options[] = {
    {"json", NULL, "write JSON instead of text", 0},
    {"html", "FILE", "also write a page with plots: one file, which works offline", 0},
    {"all", NULL, "explain every change and list every kernel", 'a'},
    {"kernel", "PATTERN",
     "compare only the kernels whose name contains PATTERN (any case; * and ? are wildcards)", 'k'},
    {"from", "TIME", "start this long after each run's first launch, as 90s, 1.5h or 250ms", 0},
    {"until", "TIME", "end this long after each run's first launch", 0},
    {"fail-on", "PERCENT",
     "end with status 1 if iterations, their slowest ones, or a kernel that matters got slower by "
     "at least this much",
     0},
    {"telemetry-before", "CSV", "read the GPU's clocks during BEFORE from this file", 0},
    {"telemetry-after", "CSV", "the same for AFTER", 0},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .operands = "BEFORE... AFTER",
    .summary = "say what differs between two runs, what it cost, and why",
    .description =
        "Compares the time of an iteration in two runs of a program, and lists the changes behind "
        "it that are larger than two healthy runs would show, each with its cost and its cause.\n"
        "With several runs before AFTER, all are baselines, and their scatter is the noise.\n"
        "Each run is a trace, a folder with the traces of one job, or any other file that `kwatch "
        "report` reads.",
    .examples = "kwatch diff old.kwatch new.kwatch\n"
                "kwatch diff --fail-on 5% baseline/ traces/\n"
                "kwatch diff --fail-on 2% base1/ base2/ base3/ traces/",
    .options = {diff_options, command_input_options},
    .min_operands = SIDE_COUNT,
    .max_operands = ANY_NUMBER,
    .run = diff,
};
