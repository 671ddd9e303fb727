/* Follows the modules and libraries that the app loads, to know where each function came from.
 * Drivers before 12.3 cannot be asked for a function's name, and none for its code. */
#ifndef KWATCH_CUDA_MODULE_H
#define KWATCH_CUDA_MODULE_H

#include "preload/cuda/image.h"

#include <stdbool.h>

/* These take a CUfunction or a CUkernel. */

bool module_symbol_is_kernel(const void *handle);

/* Valid until the app unloads the code. NULL if we did not see the handle being made. */
const char *module_symbol_name(const void *handle);
struct fingerprint module_fingerprint(const void *handle, uint32_t architecture);

#endif
