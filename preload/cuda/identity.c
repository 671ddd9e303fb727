#include "preload/cuda/identity.h"

#include <cuda.h>
#include <stdio.h>

struct gpu_identity cuda_identity(int ordinal, void *get_uuid, void *get_attribute)
{
    CUresult (*attribute)(int *, CUdevice_attribute, CUdevice) = get_attribute;
    struct gpu_identity identity = {.vendor = PCI_VENDOR_NVIDIA};
    int domain = 0, bus = 0, device = 0;
    CUuuid uuid = {0};

    ((CUresult(*)(CUuuid *, CUdevice))get_uuid)(&uuid, ordinal);
    gpu_identity_set_uuid(&identity, uuid.bytes);

    attribute(&domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, ordinal);
    attribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, ordinal);
    attribute(&device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, ordinal);
    snprintf(identity.pci, sizeof identity.pci, "%04x:%02x:%02x.0", domain, bus & 0xff,
             device & 0xff);
    return identity;
}
