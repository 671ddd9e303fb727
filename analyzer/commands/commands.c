#include "analyzer/commands/commands.h"

#include "analyzer/base/terminal.h"

#include <string.h>

#define X(name) &name##_command,
static const struct command *const commands[] = {COMMANDS(X) NULL};
#undef X

const struct command *commands_find(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    terminal_note("there is no %s '%s'; see 'kwatch --help'", name[0] == '-' ? "option" : "command",
                  name);
    return NULL;
}

void commands_overview(FILE *out)
{
    fputs("Usage: kwatch COMMAND [options] ...\n\n"
          "Finds out why GPU kernels run slowly or erratically, in CUDA and OpenCL programs\n"
          "that need no change.\n\n"
          "Commands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-9s%s\n", (*command)->name, (*command)->summary);
    fputs("\nOptions:\n"
          "  -h, --help     show this help; after a command, show that command's\n"
          "  -V, --version  show the version\n\n"
          "Examples:\n"
          "  kwatch run -- ./app                           record, then report\n"
          "  LD_PRELOAD=libkwatch.so ./app; kwatch report  the same in two steps\n\n"
          "Exit status: 0 done, findings or not; 1 a --fail-on condition was met; 2 bad usage\n"
          "or input.\n",
          out);
}
