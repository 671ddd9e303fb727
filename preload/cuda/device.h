/* The CUDA devices that the app uses, and their facts. */
#ifndef KWATCH_CUDA_DEVICE_H
#define KWATCH_CUDA_DEVICE_H

#include "preload/cuda/driver.h"

#include <stdint.h>

#define MAX_DEVICES 64

/* The trace's number for a device. The first call for each also records its facts. */
uint32_t device_number(CUdevice ordinal);

#endif
