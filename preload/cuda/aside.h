/* Instantiates graphs on a passing thread while CUPTI 13 is in use.
 *
 * That release marks the thread that instantiates a graph, and from then on leaks 32 bytes at each
 * of its kernel launches, even when switched off. */
#ifndef KWATCH_CUDA_ASIDE_H
#define KWATCH_CUDA_ASIDE_H

#include "preload/cuda/driver.h"

/* Returns what call(argument) does, in the caller's context. Where no other thread is needed or can
 * be had, the caller's own makes the call. Keeps errno. */
CUresult call_aside(CUresult (*call)(const void *argument), const void *argument);

#endif
