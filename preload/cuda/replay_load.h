/* Watches for a loop of graphs whose kernels are too short to be timed one by one. For the writer.
 */
#ifndef KWATCH_CUDA_REPLAY_LOAD_H
#define KWATCH_CUDA_REPLAY_LOAD_H

#include "preload/recorder/recorder.h"

/* Takes each call that CUPTI times. True when it completes a stretch of such a loop. */
bool replay_load_is_heavy(const struct call *call);

#endif
