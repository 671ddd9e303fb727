/* What a writer of one file format provides. formats.c has the table of them. */
#ifndef KWATCH_OUTPUT_FORMAT_H
#define KWATCH_OUTPUT_FORMAT_H

#include "analyzer/input/input.h"

#include <stdio.h>

struct output_format {
    const char *ending;   /* with its dot */
    bool holds_processes; /* several; otherwise write() is given exactly one recording */

    /* Reads the recordings, as often as it needs, and writes the file, which will be called `path`.
     * The caller checks the file for write errors, closes it, and removes it after a failure. */
    bool (*write)(const struct recordings *recordings, FILE *file, const char *path,
                  struct error *error);
};

/* The format that a file of this name should have. */
const struct output_format *output_format_of(const char *path, struct error *error);

#endif
