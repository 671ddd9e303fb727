/* `kwatch repro`: records a bundled workload, and reports on it or compares two runs of it. */
#include "analyzer/base/own_files.h"
#include "analyzer/base/terminal.h"
#include "analyzer/commands/commands.h"
#include "analyzer/commands/run.h"
#include "kernels/reproducers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_SECONDS 86400
#define MAX_DEVICE_DIGITS 4

static const struct reproducer {
    const char *name;
    enum course course;
    const char *summary;
} reproducers[] = {
#define X(name, course, summary) {#name, course, summary},
    REPRODUCERS(X)
#undef X
};

/* The workload's command line. */
enum {
    WORD_PROGRAM,
    WORD_NAME,
    WORD_API,
    WORD_DEVICE,
    WORD_SECONDS,
    WORD_PART,
    WORD_COUNT
};

static int list_reproducers(void)
{
    for (size_t i = 0; i < COUNT_OF(reproducers); i++) {
        size_t at = terminal_print(stdout, STYLE_BOLD, "%s", reproducers[i].name);
        terminal_paragraph(stdout, at, 12, STYLE_PLAIN, "%s", reproducers[i].summary);
    }
    return STATUS_DONE;
}

static const struct reproducer *find_reproducer(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(reproducers); i++)
        if (strcasecmp(name, reproducers[i].name) == 0)
            return &reproducers[i];
    return NULL;
}

static const char *value_or(const struct invocation *invocation, const char *option,
                            const char *otherwise)
{
    const char *value = option_value(invocation, option);
    return value ? value : otherwise;
}

static int take_options(const struct invocation *invocation, const char **words)
{
    static const char *const apis[] = {"auto", "cuda", "opencl"};
    for (size_t i = 0; i < COUNT_OF(apis); i++)
        if (strcasecmp(value_or(invocation, "api", "auto"), apis[i]) == 0)
            words[WORD_API] = apis[i];
    if (!words[WORD_API])
        return command_misused(invocation, "--api takes auto, cuda or opencl");

    words[WORD_DEVICE] = value_or(invocation, "device", "0");
    size_t digits = strspn(words[WORD_DEVICE], "0123456789");
    if (digits == 0 || digits > MAX_DEVICE_DIGITS || words[WORD_DEVICE][digits])
        return command_misused(invocation, "--device takes a device's number, from 0");

    char *end;
    words[WORD_SECONDS] = value_or(invocation, "seconds", DEFAULT_SECONDS);
    double seconds = strtod(words[WORD_SECONDS], &end);
    if (*end || !(seconds > 0 && seconds <= MAX_SECONDS))
        return command_misused(invocation, "--seconds takes a number above 0, up to %d",
                               MAX_SECONDS);
    return STATUS_DONE;
}

static bool is_listed(const struct command_option *list, const char *name)
{
    while (list && list->name && strcmp(list->name, name) != 0)
        list++;
    return list && list->name;
}

/* The name of an option that was given for a report and means nothing to diff, or NULL. */
static const char *stray_option(const struct invocation *invocation, const struct command *diff)
{
    for (size_t i = 0; i < invocation->options.count; i++) {
        const char *name = invocation->options.items[i].option->name;
        bool stray = is_listed(report_options, name);
        for (size_t list = 0; list < MAX_OPTION_LISTS && stray; list++)
            stray = !is_listed(diff->options[list], name);
        if (stray)
            return name;
    }
    return NULL;
}

static int record_part(const struct invocation *invocation, const char **words, const char *part,
                       char **path)
{
    struct recordings traces;
    words[WORD_PART] = part;
    int status = run_record(invocation, (char *const *)words, &traces);
    if (status == STATUS_DONE && traces.list.count == 1) {
        *path = xstrdup(traces.list.items[0].paths.items[0]);
        terminal_note("recorded %s (%s)", *path, part);
    } else if (status == STATUS_DONE) {
        terminal_note("the workload left no trace; see 'kwatch doctor'");
        status = STATUS_BAD_INPUT;
    }
    recordings_free(&traces);
    return status;
}

static int compare_two_runs(const struct invocation *invocation, const char **words)
{
    char *paths[3] = {0};
    struct invocation diff = *invocation;
    diff.command = commands_find("diff");
    diff.operands = paths;
    diff.operand_count = 2;
    if (!diff.command)
        return STATUS_BAD_INPUT;
    const char *stray = stray_option(invocation, diff.command);
    if (stray)
        return command_misused(invocation, "--%s does not apply to a comparison", stray);

    /* Rotation would split a run over several files. */
    if (option_value(invocation, "max-size"))
        return command_misused(invocation, "--max-size does not apply to a comparison");
    unsetenv("KWATCH_MAX_SIZE");

    int status = record_part(invocation, words, "before", &paths[0]);
    if (status == STATUS_DONE)
        status = record_part(invocation, words, "after", &paths[1]);
    if (status == STATUS_DONE)
        status = diff.command->run(&diff);
    free(paths[0]);
    free(paths[1]);
    return status;
}

static int repro(const struct invocation *invocation)
{
    if (invocation->operand_count == 0)
        return list_reproducers();
    const struct reproducer *reproducer = find_reproducer(invocation->operands[0]);
    if (!reproducer) {
        terminal_note("there is no reproducer '%s'; 'kwatch repro' lists them",
                      invocation->operands[0]);
        return STATUS_BAD_INPUT;
    }
    const char *words[WORD_COUNT + 1] = {[WORD_NAME] = reproducer->name, [WORD_PART] = "whole"};
    int status = take_options(invocation, words);
    if (status != STATUS_DONE)
        return status;

    struct error error;
    char *program = own_workload("workload", &error);
    if (!program)
        return command_fail(&error);
    words[WORD_PROGRAM] = program;
    if (reproducer->course == TWO_RUNS || option_value(invocation, "diff"))
        status = compare_two_runs(invocation, words);
    else
        status = run_and_report(invocation, (char *const *)words, stdout);
    free(program);
    return status;
}

static const struct command_option options[] = {
    {"diff", NULL, "record one run without the disturbance and one with it, and compare them", 0},
    {"api", "API", "cuda or opencl; by default CUDA where it works, but OpenCL for swings", 0},
    {"device", "N", "the API's device to use, from 0; OpenCL's GPUs come first", 0},
    {"seconds", "S", "how long a run lasts (default " DEFAULT_SECONDS ")", 0},
    {0},
};

const struct command repro_command = {
    .name = "repro",
    .operands = "[NAME]",
    .summary = "run a bundled workload that causes a known effect",
    .description =
        "Records a bundled workload and reports on it. Without a name, lists the workloads.\n"
        "Each causes its effect for real and changes no setting of the device. Devices of one "
        "model do the same work in each launch, so their traces can be compared with "
        "'kwatch diff'.",
    .examples = "kwatch repro steady --dir here && kwatch diff there here\n"
                "kwatch repro sudden --timer events\n"
                "kwatch repro power --diff",
    .options = {options, recording_options, report_options},
    .max_operands = 1,
    .run = repro,
};
