#include "analyzer/doctor/checks.h"

#include "preload/opencl/identity.h"

#include <CL/cl.h>
#include <dlfcn.h>

#define LOADER_LIBRARY "libOpenCL.so.1"
#define MAX_LISTED 32

#define RUNTIME_ADVICE                                                                             \
    "Install your GPU's OpenCL runtime. `apt install pocl-opencl-icd` gives one that runs on the " \
    "CPU."

#define CALL(name) ((__typeof__(&(name)))dlsym(RTLD_DEFAULT, #name))

static void check_device(const char *platform, cl_device_id device)
{
    char name[256] = "", driver[256] = "";
    cl_device_type type = 0;

    check_turn_to(SUBJECT_OPENCL_DEVICE);
    CALL(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    CALL(clGetDeviceInfo)(device, CL_DRIVER_VERSION, sizeof driver, driver, NULL);
    CALL(clGetDeviceInfo)(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    check_say(HEALTH_OK, NULL, "%s (%s, driver %s)", name, platform, driver);
    if (type & CL_DEVICE_TYPE_GPU) {
        struct gpu_identity identity = opencl_identity(device, CALL(clGetDeviceInfo));
        check_telemetry(name, &identity);
    }
}

static void check_platform(cl_platform_id platform)
{
    cl_device_id devices[MAX_LISTED];
    char name[256] = "";
    cl_uint count = 0;

    check_turn_to("OpenCL");
    CALL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &count) || !count)
        check_say(HEALTH_ABSENT, NULL, "the platform %s has no device", name);
    for (cl_uint i = 0; i < count && i < MAX_LISTED; i++)
        check_device(name, devices[i]);
}

void check_opencl(void)
{
    cl_platform_id platforms[MAX_LISTED];
    cl_uint count = 0;

    if (!dlopen(LOADER_LIBRARY, RTLD_LAZY | RTLD_GLOBAL))
        check_say(HEALTH_ABSENT, RUNTIME_ADVICE, "no " LOADER_LIBRARY);
    else if (CALL(clGetPlatformIDs)(MAX_LISTED, platforms, &count) != CL_SUCCESS || !count)
        check_say(HEALTH_ABSENT, RUNTIME_ADVICE, "no platform");
    else
        for (cl_uint i = 0; i < count && i < MAX_LISTED; i++)
            check_platform(platforms[i]);
}
