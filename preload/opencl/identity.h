/* Tells which GPU an OpenCL device is. The kwatch command links this too. */
#ifndef KWATCH_OPENCL_IDENTITY_H
#define KWATCH_OPENCL_IDENTITY_H

#include "preload/telemetry/gpu.h"

#include <CL/cl.h>

struct gpu_identity opencl_identity(cl_device_id device, __typeof__(clGetDeviceInfo) *get_info);

#endif
