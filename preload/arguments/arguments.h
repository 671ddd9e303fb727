/* Finds out which arguments of a kernel change, from a sample of its launches.
 *
 * A hook copies the arguments of a sampled launch, and the writer compares them with those of
 * earlier samples (history.h). The values stay in the process's memory. */
#ifndef KWATCH_ARGUMENTS_ARGUMENTS_H
#define KWATCH_ARGUMENTS_ARGUMENTS_H

#include "preload/recorder/recorder.h"

/* What CUDA allows a kernel unless it asks for more. Larger lists are not sampled. */
#define MAX_ARGUMENT_BYTES 4096

/* The arguments of one launch. */
struct argument_list {
    uint32_t count; /* at most TRACE_MAX_ARGUMENTS */
    const uint16_t *sizes;
    const void *const *values;
};

/* For hooks, once the driver has accepted a launch, and so has found its arguments readable.
 * Whether this launch is to be sampled. */
bool arguments_are_due(const struct call *call);
void arguments_sample(const struct call *call, const uint32_t grid[3], struct argument_list list);

/* For the writer: in each round, and before each frame. */
void arguments_drain(void);
void arguments_collect(bool is_last);

void arguments_after_fork(void);

#endif
