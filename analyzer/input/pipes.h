/* Inputs are read more than once, so what comes through a pipe is kept in a nameless file. */
#ifndef KWATCH_INPUT_PIPES_H
#define KWATCH_INPUT_PIPES_H

#include "analyzer/base/error.h"

/* A new descriptor of all that the pipe held, to be read with pread(); or -1. */
int pipes_open_copy(const char *path, struct error *error);

#endif
