#include "analyzer/commands/command.h"

#include "analyzer/base/terminal.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* getopt's codes for options that have no letter start here. */
enum {
    FIRST_LONG_CODE = 256
};

/* A command's options as getopt_long() wants them. */
struct grammar {
    LIST(const struct command_option *) declared;
    LIST(struct option) long_options; /* those declared, in order, and then --help */
    LIST(char) letters;
};

static void add_letters(struct grammar *grammar, const char *letters)
{
    for (; *letters; letters++)
        *LIST_ADD(&grammar->letters) = *letters;
}

static void grammar_add(struct grammar *grammar, const struct command_option *option)
{
    int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)grammar->declared.count;

    *LIST_ADD(&grammar->declared) = option;
    *LIST_ADD(&grammar->long_options) =
        (struct option){option->name, option->value ? required_argument : no_argument, NULL, code};
    add_letters(grammar, (char[]){option->letter, option->value ? ':' : '\0', '\0'});
}

static struct grammar grammar_of(const struct command *command)
{
    struct grammar grammar = {0};

    add_letters(&grammar, command->operands_end_options ? "+:h" : ":h");
    for (size_t i = 0; i < MAX_OPTION_LISTS && command->options[i]; i++)
        for (const struct command_option *option = command->options[i]; option->name; option++)
            grammar_add(&grammar, option);
    *LIST_ADD(&grammar.long_options) = (struct option){"help", no_argument, NULL, 'h'};
    *LIST_ADD(&grammar.long_options) = (struct option){0};
    *LIST_ADD(&grammar.letters) = '\0';
    return grammar;
}

static void grammar_free(struct grammar *grammar)
{
    free(grammar->declared.items);
    free(grammar->long_options.items);
    free(grammar->letters.items);
}

static const struct command_option *grammar_find(const struct grammar *grammar, int code)
{
    for (size_t i = 0; i < grammar->declared.count; i++)
        if (grammar->long_options.items[i].val == code)
            return grammar->declared.items[i];
    return NULL;
}

static int refuse_option(const struct invocation *invocation, const struct grammar *grammar,
                         const char *word)
{
    const struct command_option *option = grammar_find(grammar, optopt);

    if (option && option->value)
        return command_misused(invocation, "--%s needs its %s", option->name, option->value);
    if (option)
        return command_misused(invocation, "--%s takes no value", option->name);
    if (optopt)
        return command_misused(invocation, "there is no option '-%c'", optopt);

    const char *name = word + strspn(word, "-");
    for (size_t i = 0; i < grammar->declared.count; i++)
        if (strncmp(grammar->long_options.items[i].name, name, strcspn(name, "=")) == 0)
            return command_misused(invocation, "'%s' is short for more than one option", word);
    return command_misused(invocation, "there is no option '%s'", word);
}

static int parse_and_run(struct invocation *invocation, const struct grammar *grammar, int argc,
                         char **argv)
{
    const struct command *command = invocation->command;
    int code;

    while ((code = getopt_long(argc, argv, grammar->letters.items, grammar->long_options.items,
                               NULL)) != -1) {
        if (code == 'h') {
            command_help(command, stdout);
            return STATUS_DONE;
        }

        const struct command_option *option = grammar_find(grammar, code);
        if (!option)
            return refuse_option(invocation, grammar, argv[optind - 1]);
        *LIST_ADD(&invocation->options) = (struct given_option){option, optarg ? optarg : ""};
    }

    invocation->operands = argv + optind;
    invocation->operand_count = argc - optind;
    if (invocation->operand_count < command->min_operands)
        return command_misused(invocation, "expected %s", command->operands);
    if (invocation->operand_count > command->max_operands)
        return command_misused(invocation, "did not expect '%s'",
                               invocation->operands[command->max_operands]);
    return command->run(invocation);
}

int command_main(const struct command *command, int argc, char **argv)
{
    struct invocation invocation = {.command = command};
    struct grammar grammar = grammar_of(command);
    int status = parse_and_run(&invocation, &grammar, argc, argv);

    grammar_free(&grammar);
    free(invocation.options.items);
    return status;
}

const char *option_value(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->options.count; i-- > 0;)
        if (strcmp(invocation->options.items[i].option->name, name) == 0)
            return invocation->options.items[i].value;
    return NULL;
}

int command_fail(const struct error *error)
{
    terminal_note("%s", error->message);
    return STATUS_BAD_INPUT;
}

int command_misused(const struct invocation *invocation, const char *format, ...)
{
    struct error problem;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem.message, sizeof problem.message, format, arguments);
    va_end(arguments);
    terminal_note("%s; see 'kwatch %s --help'", problem.message, invocation->command->name);
    return STATUS_BAD_INPUT;
}
