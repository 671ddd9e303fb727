#include "preload/telemetry/gpu.h"

#include "preload/telemetry/nvml_source.h"
#include "preload/telemetry/sysfs_source.h"

bool gpu_load_source(const struct gpu_identity *identity)
{
    return identity->vendor != PCI_VENDOR_NVIDIA || nvml_load();
}

struct gpu *gpu_open(const struct gpu_identity *identity, void (*before_files)(void))
{
    struct gpu *gpu = identity->vendor == PCI_VENDOR_NVIDIA ? nvml_open(identity) : NULL;

    if (gpu)
        return gpu;
    if (before_files)
        before_files();
    return sysfs_open("", identity);
}
