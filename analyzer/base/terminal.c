#include "analyzer/base/terminal.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/progress.h"
#include "analyzer/base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    NARROWEST = 60,
    DEFAULT_WIDTH = 100,
    WIDEST = 120
};

static const char *const style_codes[] = {
    [STYLE_BOLD] = "1",     [STYLE_DIM] = "2",    [STYLE_GOOD] = "1;32",
    [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31", [STYLE_ACCENT] = "36",
};

static bool has_colour(FILE *out)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(fileno(out));
}

size_t terminal_width(FILE *out)
{
    struct winsize size;

    if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return DEFAULT_WIDTH;
    return size.ws_col < NARROWEST ? NARROWEST : size.ws_col > WIDEST ? WIDEST : size.ws_col;
}

__attribute__((format(printf, 1, 0))) static char *printable(const char *format, va_list arguments)
{
    char *raw;

    if (vasprintf(&raw, format, arguments) < 0)
        out_of_memory();
    char *text = text_printable(raw);
    free(raw);
    return text;
}

static void put(FILE *out, enum style style, const char *text, size_t length)
{
    progress_clear();
    if (style != STYLE_PLAIN && has_colour(out))
        fprintf(out, "\033[%sm%.*s\033[0m", style_codes[style], (int)length, text);
    else
        fwrite(text, 1, length, out);
}

size_t terminal_print(FILE *out, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = printable(format, arguments);
    va_end(arguments);

    size_t length = strlen(text), columns = text_columns(text, length);
    put(out, style, text, length);
    free(text);
    return columns;
}

void terminal_line(FILE *out, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = printable(format, arguments);
    va_end(arguments);

    put(out, style, text, strlen(text));
    putc('\n', out);
    free(text);
}

size_t terminal_pad(FILE *out, size_t at, size_t to)
{
    progress_clear();
    for (; at < to; at++)
        putc(' ', out);
    return at;
}

/* A number and its unit count as one word. */
static size_t word_length(const char *text)
{
    size_t length = strcspn(text, " ");

    if (length > 0 && isdigit((unsigned char)text[length - 1]) && text[length] &&
        strcspn(text + length + 1, " ,.;:)") <= strlen("MHz"))
        length += 1 + strcspn(text + length + 1, " ");
    return length;
}

/* The bytes of as many whole words as fit in `room` columns, and of one at least. */
static size_t words_that_fit(const char *text, size_t room)
{
    size_t length = word_length(text), columns = text_columns(text, length);

    while (text[length]) {
        size_t more = strspn(text + length, " ");

        more += word_length(text + length + more);
        columns += text_columns(text + length, more);
        if (columns > room)
            break;
        length += more;
    }
    return length;
}

void terminal_paragraph(FILE *out, size_t at, size_t indent, enum style style, const char *format,
                        ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = printable(format, arguments);
    va_end(arguments);

    size_t width = terminal_width(out);
    const char *rest = text;
    do {
        at = terminal_pad(out, at, indent);
        size_t length = words_that_fit(rest, at < width ? width - at : 0);

        put(out, style, rest, length);
        putc('\n', out);
        rest += length + strspn(rest + length, " ");
        at = 0;
    } while (*rest);
    free(text);
}

void terminal_note(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = printable(format, arguments);
    va_end(arguments);

    progress_clear();
    fprintf(stderr, "kwatch: %s\n", text);
    free(text);
}
