/* The devices that the app enqueues on. */
#ifndef KWATCH_OPENCL_DEVICES_H
#define KWATCH_OPENCL_DEVICES_H

#include "preload/opencl/api.h"
#include "preload/opencl/device_clock.h"

struct device {
    uint32_t number; /* in the trace */
    bool is_gpu;
    struct device_clock clock; /* the writer's */
};

/* States the device's facts when it is first seen. A sub-device stands for its root. The result is
 * never freed; NULL when memory runs out. */
struct device *opencl_device(cl_device_id id);

#endif
