/* What the app's kernel objects stand for. */
#ifndef KWATCH_OPENCL_KERNELS_H
#define KWATCH_OPENCL_KERNELS_H

#include "preload/opencl/api.h"
#include "preload/recorder/kernel.h"

/* NULL if the handle is no kernel. Local memory includes that of the present arguments. Keeps
 * errno. */
struct kernel *opencl_kernel(cl_kernel handle, cl_device_id device, uint32_t *local_memory_bytes);

#endif
