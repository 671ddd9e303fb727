/* Preloaded after kwatch, this makes any OpenCL device pass for one of NVIDIA's GPUs. */
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <string.h>

static cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *out_size)
{
    if (out && room < size)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    if (out_size)
        *out_size = size;
    return CL_SUCCESS;
}

#define ANSWER(value) answer(&(value), sizeof(value), room, out, out_size)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *out,
                       size_t *out_size)
{
    static const char extensions[] = "cl_khr_device_uuid cl_khr_pci_bus_info";
    static const cl_uchar uuid[CL_UUID_SIZE_KHR] = {0xab, [15] = 1};
    static const cl_device_pci_bus_info_khr address = {.pci_bus = 0x3b};
    static const cl_device_type type = CL_DEVICE_TYPE_GPU;
    static const cl_uint vendor = 0x10de;
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, __func__);

    switch (name) {
    case CL_DEVICE_EXTENSIONS:
        return ANSWER(extensions);
    case CL_DEVICE_UUID_KHR:
        return ANSWER(uuid);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return ANSWER(address);
    case CL_DEVICE_TYPE:
        return ANSWER(type);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(vendor);
    default:
        return real(device, name, room, out, out_size);
    }
}
