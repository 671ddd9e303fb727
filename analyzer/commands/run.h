/* Recording a program and reporting on it, for `kwatch run` and `kwatch repro`. */
#ifndef KWATCH_COMMANDS_RUN_H
#define KWATCH_COMMANDS_RUN_H

#include "analyzer/commands/command.h"

/* The library's settings: --dir, --timer, --budget and so on. */
extern const struct command_option recording_options[];

/* What to report and how: --json, --html, --fail-on and so on. */
extern const struct command_option report_options[];

/* Runs `program` under the library, then writes the report of that run to `out`. The invocation's
 * command lists both sets of options. Returns the program's status, or the report's if that is 0.
 */
int run_and_report(const struct invocation *invocation, char *const *program, FILE *out);

#endif
