/* Compares two runs, each of one or more recordings. */
#ifndef KWATCH_COMPARE_COMPARE_H
#define KWATCH_COMPARE_COMPARE_H

#include "analyzer/compare/comparison.h"
#include "analyzer/input/input.h"

/* `names` are the inputs as the user gave them. On failure there is nothing to free. */
bool compare_runs(struct comparison *comparison, const struct recordings runs[SIDE_COUNT],
                  char *const names[SIDE_COUNT], struct error *error);

#endif
