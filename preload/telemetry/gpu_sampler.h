/* Samples each GPU on a thread of its own, so that a driver that hangs holds up nothing else. */
#ifndef KWATCH_TELEMETRY_GPU_SAMPLER_H
#define KWATCH_TELEMETRY_GPU_SAMPLER_H

#include "preload/telemetry/gpu.h"

void gpu_sampler_start(uint32_t device, const struct gpu_identity *identity);

#endif
