/* Identifies a CUDA device as NVML does. It records nothing, so that `kwatch doctor` can use it. */
#ifndef KWATCH_CUDA_IDENTITY_H
#define KWATCH_CUDA_IDENTITY_H

#include "preload/telemetry/gpu.h"

/* Takes the driver's cuDeviceGetUuid and cuDeviceGetAttribute. */
struct gpu_identity cuda_identity(int ordinal, void *get_uuid, void *get_attribute);

#endif
