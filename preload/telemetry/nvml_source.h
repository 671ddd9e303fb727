/* GPU samples from NVIDIA's management library. */
#ifndef KWATCH_TELEMETRY_NVML_SOURCE_H
#define KWATCH_TELEMETRY_NVML_SOURCE_H

#include "preload/telemetry/gpu.h"

#include <stdbool.h>

/* Loads the library, once, and calls nothing in it. False if it is not installed. */
bool nvml_load(void);

/* NULL unless NVML is loaded, knows the GPU and has readings of it. This and the GPU's functions
 * can take as long as the driver likes. */
struct gpu *nvml_open(const struct gpu_identity *identity);

#endif
