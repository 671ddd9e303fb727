#include "preload/opencl/api.h"

struct hook opencl_hooks[] = {
#define X(function) {.name = #function, .replacement = (function)},
    OPENCL_HOOKED(X)
#undef X
#define X(function) {.name = #function},
        OPENCL_CALLED(X)
#undef X
};

const struct api opencl_api = {
    .prefix = "cl",
    .library = "libOpenCL",
    .hooks = opencl_hooks,
    .hook_count = sizeof opencl_hooks / sizeof *opencl_hooks,
};

cl_int opencl_missing_status(void)
{
    return CL_INVALID_OPERATION;
}

void *opencl_missing_object(void)
{
    return NULL;
}
