/* One row a launch, from which the whole recording can be read back. See docs/inputs.md. */
#ifndef KWATCH_OUTPUT_CSV_H
#define KWATCH_OUTPUT_CSV_H

#include "analyzer/output/format.h"

extern const struct output_format csv_output;

#endif
