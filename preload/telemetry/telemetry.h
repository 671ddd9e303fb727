/* Evidence recorded beside the launches: samples of the GPUs and of the launching threads, and the
 * facts of the run. Sampling has threads of its own, so none of these calls waits for a driver. */
#ifndef KWATCH_TELEMETRY_H
#define KWATCH_TELEMETRY_H

#include "preload/telemetry/gpu.h"
#include "preload/trace/batch.h"
#include "preload/trace/catalog.h"

/* Once, at the first launch, on the app's thread. */
void telemetry_start(void);

/* Has a GPU that the app launches on sampled, under its number from recorder_device(). On an
 * app's thread, before or after the start; a repeat is ignored. */
void telemetry_add_gpu(uint32_t device, const struct gpu_identity *identity);

/* The writer calls this for each call that it takes from a queue. */
void telemetry_note_call(uint32_t thread);

/* The writer calls this before each frame. Adds the samples since the last one to the batch. */
void telemetry_collect(struct trace_batch *batch, struct trace_catalog *catalog, bool is_last);

/* In the child of a fork: forgets everything, so that telemetry_start() can be called again. */
void telemetry_after_fork(void);

#endif
