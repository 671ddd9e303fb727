/* Decodes CPython's tables from a place in a function's bytecode to its line. */
#ifndef KWATCH_CALLSITE_PYTHON_LINES_H
#define KWATCH_CALLSITE_PYTHON_LINES_H

#include <stdint.h>

/* Where the content of a bytes object lies. It is read with peek(). */
struct line_table {
    uintptr_t at, end;
};

/* `line` is the function's first, and `offset` is in bytes. 0 for code that has no line. */
typedef int line_finder(struct line_table table, int line, long offset);

/* Each is named for the release that brought its format. */
line_finder python_line_3_6, python_line_3_10, python_line_3_11;

#endif
