/* Halves a batch that is too large for a frame. */
#ifndef KWATCH_OUTPUT_HALVES_H
#define KWATCH_OUTPUT_HALVES_H

#include "preload/trace/batch.h"

/* Each table is halved, but no stack is cut, and each goes with the rows that refer to it.
 * The halves point into the batch, but for their stack frames, whose rows the caller frees. */
void halves_of(const struct trace_batch *batch, struct trace_batch halves[2]);

#endif
