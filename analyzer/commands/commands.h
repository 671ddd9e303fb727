/* The commands, in the order of `kwatch --help`. X(name) is `name_command`, defined in name.c. */
#ifndef KWATCH_COMMANDS_COMMANDS_H
#define KWATCH_COMMANDS_COMMANDS_H

#include "analyzer/commands/command.h"

// clang-format off
#define COMMANDS(X) \
    X(run) \
    \
    X(report) \
    \
    X(diff) \
    \
    X(watch) \
    \
    X(convert) \
    X(redact) \
    \
    X(repro) \
    \
    X(doctor) \
    \
    X(help)
// clang-format on

#define X(name) extern const struct command name##_command;
COMMANDS(X)
#undef X

/* NULL, after a line on stderr, if there is none of that name. */
const struct command *commands_find(const char *name);

void commands_overview(FILE *out);

#endif
