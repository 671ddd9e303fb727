/* Reads the arguments of a CUDA launch, by what the driver says of the kernel's parameters. Drivers
 * before 12.4 say nothing, and the arguments then stay unknown. */
#ifndef KWATCH_CUDA_PARAMETERS_H
#define KWATCH_CUDA_PARAMETERS_H

#include "preload/arguments/arguments.h"
#include "preload/cuda/driver.h"

/* Only for a launch that the driver has accepted, with its kernelParams and its extra. Keeps errno.
 */
__attribute__((cold, noinline)) void parameters_sample(const struct call *call, CUfunction handle,
                                                       void **values, void **extra);

#endif
