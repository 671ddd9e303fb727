/* Printing for people. Whatever is formatted here comes out printable (text.h), line ends
 * included: end a line with terminal_line() or putc(). */
#ifndef KWATCH_BASE_TERMINAL_H
#define KWATCH_BASE_TERMINAL_H

#include <stdio.h>

/* Styles show only on a terminal, and not when NO_COLOR is set. */
enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ACCENT,
};

/* The columns to lay text out in: the terminal's within readable limits, and 100 elsewhere. */
size_t terminal_width(FILE *out);

/* Returns the columns that the text took. */
size_t terminal_print(FILE *out, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same, and a line end. */
void terminal_line(FILE *out, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills the line with spaces from column `at` to column `to`, and returns the column reached. */
size_t terminal_pad(FILE *out, size_t at, size_t to);

/* Wraps text at spaces, starting at column `at`, with every line indented by at least `indent`.
 * Ends the last line. */
void terminal_paragraph(FILE *out, size_t at, size_t indent, enum style style, const char *format,
                        ...) __attribute__((format(printf, 5, 6)));

/* One line on stderr: "kwatch: ...". */
void terminal_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
