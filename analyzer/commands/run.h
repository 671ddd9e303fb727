/* Recording a program and reporting on it, for `kwatch run` and `kwatch repro`. */
#ifndef KWATCH_COMMANDS_RUN_H
#define KWATCH_COMMANDS_RUN_H

#include "analyzer/commands/report.h"

/* The library's settings: --dir, --timer, --budget and so on. */
extern const struct command_option recording_options[];

/* Runs `program` under the library, as the invocation's recording_options say, and finds the traces
 * of that run, which the caller frees. There may be none. Returns the program's status, or
 * STATUS_BAD_INPUT after a line on stderr. */
int run_record(const struct invocation *invocation, char *const *program,
               struct recordings *traces);

/* The same, and then the report that its report_options ask for, by default to `out`. Returns the
 * program's status, or the report's if that is 0. */
int run_and_report(const struct invocation *invocation, char *const *program, FILE *out);

#endif
