/* CSV with a row for each launch: kwatch's own, nvprof's GPU trace, and timings logged by hand. */
#ifndef KWATCH_INPUT_CSV_LAUNCHES_H
#define KWATCH_INPUT_CSV_LAUNCHES_H

#include "analyzer/input/format.h"

/* It takes any text, so it comes last. */
extern const struct input_format csv_format;

#endif
