#include "preload/interpose/interpose.h"

#include "preload/opencl/api.h"

#ifdef KWATCH_CUDA
#include "preload/cuda/cupti_hooks.h"
#include "preload/cuda/driver.h"
#endif

const struct api *const hooked_apis[] = {
#ifdef KWATCH_CUDA
    &cuda_api,
    &cupti_api,
#endif
    &opencl_api,
    NULL,
};
