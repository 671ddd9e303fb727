/* What the app's kernel objects stand for. */
#ifndef KWATCH_OPENCL_KERNELS_H
#define KWATCH_OPENCL_KERNELS_H

#include "preload/opencl/api.h"
#include "preload/recorder/recorder.h"

/* NULL if the handle is no kernel. Local memory includes that of the present arguments. Keeps
 * errno. */
struct kernel *opencl_kernel(cl_kernel handle, cl_device_id device, uint32_t *local_memory_bytes);

/* After each launch that succeeded. */
void opencl_sample_arguments(const struct call *call, cl_kernel handle, const uint32_t grid[3]);

#endif
