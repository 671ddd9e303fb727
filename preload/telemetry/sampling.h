/* What the sampler threads share: their pace, their samples, and the end of the process. */
#ifndef KWATCH_TELEMETRY_SAMPLING_H
#define KWATCH_TELEMETRY_SAMPLING_H

#include "preload/trace/batch.h"

/* Parts of a microsecond tell nothing in a sample, and do not compress. */
#define NOISE_BITS INT64_C(1023)

/* The app has made a call: samplers that had backed off go back to their pace. */
void sampling_note_activity(void);

/* Sleeps for the period, or for up to a second once the app has long been idle. */
void sampling_sleep(int64_t period_ns);

/* A thread asks this once, before it reads the system's files. No, with a warning, where it cannot
 * have its own descriptors: each file would take a number that the app may be about to use. */
bool sampling_may_open_files(void);

void sampling_keep_gpu(const struct trace_gpu_sample *sample);
void sampling_keep_host(const struct trace_host_sample *sample);
void sampling_collect(struct trace_batch *batch);

/* These go around calls into a library that exit() will tear down, and whose locks fork() copies.
 * Both wait briefly for a call that is under way, and not at all for one that is stuck. Entering
 * waits for a fork, and fails once exit() has begun. */
bool sampling_enter_library(void);
void sampling_leave_library(void);

/* Starts a thread that has already entered, so that an early exit waits for its first round. Call
 * it after loading the library, so that exit() comes to us before it. */
bool sampling_start_in_library(const char *name, void *(*run)(void *), void *argument);

void sampling_after_fork(void);

#endif
