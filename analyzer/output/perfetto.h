/* A timeline in the trace-event JSON that Perfetto opens. */
#ifndef KWATCH_OUTPUT_PERFETTO_H
#define KWATCH_OUTPUT_PERFETTO_H

#include "analyzer/output/format.h"

extern const struct output_format perfetto_output;

#endif
