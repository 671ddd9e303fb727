#include "preload/cuda/identity.h"

#include <cuda.h>
#include <stdio.h>

struct gpu_identity cuda_identity(int ordinal, void *get_uuid, void *get_attribute)
{
    CUresult (*attribute)(int *, CUdevice_attribute, CUdevice) = get_attribute;
    struct gpu_identity identity = {.uuid = "GPU", .vendor = PCI_VENDOR_NVIDIA};
    int domain = 0, bus = 0, device = 0;
    CUuuid uuid = {0};

    ((CUresult(*)(CUuuid *, CUdevice))get_uuid)(&uuid, ordinal);
    char *end = identity.uuid + sizeof "GPU" - 1;
    for (int i = 0; i < 16; i++) {
        const char *dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "";
        end += sprintf(end, "%s%02x", dash, (unsigned char)uuid.bytes[i]);
    }

    attribute(&domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, ordinal);
    attribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, ordinal);
    attribute(&device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, ordinal);
    snprintf(identity.pci, sizeof identity.pci, "%04x:%02x:%02x.0", domain, bus & 0xff,
             device & 0xff);
    return identity;
}
