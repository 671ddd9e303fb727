/* The functions with which an app claims CUPTI for a profiler of its own. */
#ifndef KWATCH_CUDA_CUPTI_HOOKS_H
#define KWATCH_CUDA_CUPTI_HOOKS_H

#include "preload/interpose/interpose.h"

extern const struct api cupti_api;

#endif
