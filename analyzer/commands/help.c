/* `kwatch help`, and the help of each command. */
#include "analyzer/base/terminal.h"
#include "analyzer/commands/commands.h"

#include <string.h>

enum {
    HELP_COLUMN = 26
};

static void print_option(const struct command_option *option, FILE *out)
{
    size_t at = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");

    at += fprintf(out, "--%s", option->name);
    if (option->value)
        at += fprintf(out, " %s", option->value);
    if (at + strlen("  ") > HELP_COLUMN) {
        putc('\n', out);
        at = 0;
    }
    terminal_paragraph(out, at, HELP_COLUMN, STYLE_PLAIN, "%s", option->help);
}

static const char *next_line(const char *text)
{
    text = strchrnul(text, '\n');
    return *text ? text + 1 : text;
}

void command_help(const struct command *command, FILE *out)
{
    const char *operands = command->operands ? command->operands : "";

    fprintf(out, "Usage: kwatch %s%s%s%s\n", command->name, command->options[0] ? " [options]" : "",
            *operands ? " " : "", operands);
    for (const char *line = command->description; *line; line = next_line(line)) {
        putc('\n', out);
        terminal_paragraph(out, 0, 0, STYLE_PLAIN, "%.*s", (int)strcspn(line, "\n"), line);
    }

    fputs("\nOptions:\n", out);
    for (size_t i = 0; i < MAX_OPTION_LISTS && command->options[i]; i++)
        for (const struct command_option *option = command->options[i]; option->name; option++)
            print_option(option, out);
    print_option(&(struct command_option){"help", NULL, "show this help", 'h'}, out);

    if (!command->examples)
        return;
    fputs("\nExamples:\n", out);
    for (const char *line = command->examples; *line; line = next_line(line))
        fprintf(out, "  %.*s\n", (int)strcspn(line, "\n"), line);
}

static int help(const struct invocation *invocation)
{
    if (invocation->operand_count == 0) {
        commands_overview(stdout);
        return STATUS_DONE;
    }

    const struct command *command = commands_find(invocation->operands[0]);
    if (!command)
        return STATUS_BAD_INPUT;
    command_help(command, stdout);
    return STATUS_DONE;
}

const struct command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "show this help, or a command's",
    .description = "Lists the commands, or explains one.",
    .max_operands = 1,
    .run = help,
};
