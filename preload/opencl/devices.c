#include "preload/opencl/devices.h"

#include "preload/opencl/identity.h"
#include "preload/recorder/handle_map.h"
#include "preload/recorder/recorder.h"
#include "preload/telemetry/telemetry.h"
#include "preload/trace/facts.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_TEXT_BYTES 256

static struct handle_map devices = HANDLE_MAP_INIT;

static bool ask(cl_device_id id, cl_device_info what, size_t size, void *answer)
{
    return CL(clGetDeviceInfo)(id, what, size, answer, NULL) == CL_SUCCESS;
}

static cl_device_id root_of(cl_device_id id)
{
    cl_device_id parent;
    while (ask(id, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent) && parent)
        id = parent;
    return id;
}

static void state_text(int number, const char *key, cl_device_id id, cl_device_info what)
{
    char text[MAX_TEXT_BYTES];
    if (ask(id, what, sizeof text, text))
        recorder_fact(number, key, "%s", text);
}

static void state_platform(int number, cl_device_id id)
{
    cl_platform_id platform;
    char name[MAX_TEXT_BYTES];
    if (ask(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform) &&
        CL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) == CL_SUCCESS)
        recorder_fact(number, FACT_OPENCL_PLATFORM, "%s", name);
}

static void state_limits(int number, cl_device_id id)
{
    cl_uint units, major, minor;
    cl_ulong bytes;
    if (ask(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units))
        recorder_fact(number, FACT_SM_COUNT, "%u", units);
    if (ask(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes))
        recorder_fact(number, FACT_MEMORY_BYTES, "%llu", (unsigned long long)bytes);
    if (ask(id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major) &&
        ask(id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, sizeof minor, &minor))
        recorder_fact(number, FACT_ARCHITECTURE, "%u", major * 10 + minor);
}

/* A GPU with a UUID gets the number that CUDA launches on it have. */
static uint32_t number_gpu(cl_device_id id, const char *fallback_name)
{
    struct gpu_identity identity = opencl_identity(id, CL(clGetDeviceInfo));
    uint32_t number = recorder_device(*identity.uuid ? identity.uuid : fallback_name);
    recorder_fact((int)number, FACT_UUID, "%s", identity.uuid);
    recorder_fact((int)number, FACT_PCI, "%s", identity.pci);
    telemetry_add_gpu(number, &identity);
    return number;
}

static struct device introduce(cl_device_id id)
{
    char name[32];
    snprintf(name, sizeof name, "opencl-%p", (void *)id);
    cl_device_type type = 0;
    ask(id, CL_DEVICE_TYPE, sizeof type, &type);
    bool is_gpu = type & CL_DEVICE_TYPE_GPU;
    int number = (int)(is_gpu ? number_gpu(id, name) : recorder_device(name));

    const char *other_type = type & CL_DEVICE_TYPE_CPU ? "cpu" : "other";
    recorder_fact(number, FACT_DEVICE_TYPE, "%s", is_gpu ? "gpu" : other_type);
    state_text(number, FACT_NAME, id, CL_DEVICE_NAME);
    state_text(number, FACT_OPENCL_DRIVER, id, CL_DRIVER_VERSION);
    state_platform(number, id);
    state_limits(number, id);
    return (struct device){.number = (uint32_t)number, .is_gpu = is_gpu};
}

struct device *opencl_device(cl_device_id id)
{
    id = root_of(id);
    struct device *device = handle_map_find(&devices, id);
    if (device)
        return device;
    /* Threads that race here get the same number, and a clock each. */
    device = calloc(1, sizeof *device);
    if (device) {
        *device = introduce(id);
        handle_map_put(&devices, id, device);
    }
    return device;
}
