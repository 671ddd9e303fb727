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

/* What the function's image says of it. The time that an image of PTX has taken to load is stated
 * as a fact here, when it is first known to be such. */
struct trace_code module_code(const void *handle, uint32_t architecture);

/* Adds to the time that the driver has spent on the module of any known handle. */
void module_count_loading(const void *handle, int64_t duration_ns);

#endif
