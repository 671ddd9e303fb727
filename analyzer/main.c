#include "analyzer/base/progress.h"
#include "analyzer/base/terminal.h"
#include "analyzer/commands/commands.h"

#include <errno.h>
#include <locale.h>
#include <string.h>

static bool is_either(const char *word, const char *letter, const char *name)
{
    return strcmp(word, letter) == 0 || strcmp(word, name) == 0;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        commands_overview(stderr);
        return STATUS_BAD_INPUT;
    }
    if (is_either(argv[1], "-V", "--version")) {
        puts("kwatch " KWATCH_VERSION);
        return STATUS_DONE;
    }

    const struct command *command =
        is_either(argv[1], "-h", "--help") ? &help_command : commands_find(argv[1]);
    return command ? command_main(command, argc - 1, argv + 1) : STATUS_BAD_INPUT;
}

int main(int argc, char **argv)
{
    /* Output is UTF-8 whatever the user's locale; this gives wcwidth() its tables. */
    setlocale(LC_CTYPE, "C.UTF-8");

    int status = dispatch(argc, argv);

    progress_clear();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        terminal_note("standard output: cannot write: %s", strerror(errno));
        return STATUS_BAD_INPUT;
    }
    return status;
}
