/* CUPTI 13 leaks 32 bytes at each kernel launch of a thread that has used a graph, with any client.
 * Nothing in its interface stops that, so it is left before the loss can matter. For the writer. */
#ifndef KWATCH_CUDA_CUPTI_LEAK_H
#define KWATCH_CUDA_CUPTI_LEAK_H

#include "preload/recorder/recorder.h"

void cupti_leak_note(const struct call *call);
bool cupti_leak_is_too_large(void);

#endif
