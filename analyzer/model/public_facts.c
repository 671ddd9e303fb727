#include "analyzer/model/public_facts.h"

#include "analyzer/base/memory.h"
#include "preload/trace/facts.h"

#include <string.h>

/* These describe products that anyone can buy or download, and diff needs them. */
static const char *const public_keys[] = {
    FACT_KWATCH,
    FACT_RANK,
    FACT_RANKS,
    FACT_NODE,
    FACT_LOCAL_RANK,
    FACT_BOARD,
    FACT_POWER_MODE,
    FACT_BUDGET,
    FACT_EARLIER_LAUNCHES,
    FACT_FIRST_LAUNCH_NS,
    FACT_STARTED_NS,
    FACT_PTX_NS,
    FACT_DRIVER,
    FACT_CUDA_DRIVER,
    FACT_CUDA_RUNTIME,
    FACT_CUPTI,
    FACT_HELD_BACK,
    FACT_NAME,
    FACT_DEVICE_TYPE,
    FACT_OPENCL_PLATFORM,
    FACT_OPENCL_DRIVER,
    FACT_ARCHITECTURE,
    FACT_SM_COUNT,
    FACT_THREADS_PER_SM,
    FACT_BLOCKS_PER_SM,
    FACT_REGISTERS_PER_SM,
    FACT_SHARED_PER_SM,
    FACT_SHARED_RESERVED,
    FACT_MEMORY_BYTES,
    FACT_L2_BYTES,
    FACT_MAX_SM_MHZ,
    FACT_MAX_MEM_MHZ,
    FACT_POWER_LIMIT_MW,
    FACT_TELEMETRY,
};

bool fact_is_public(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(public_keys); i++)
        if (strcmp(key, public_keys[i]) == 0)
            return true;
    return false;
}

bool fact_is_release(const char *key)
{
    return strcmp(key, FACT_SYSTEM) == 0 ||
           strncmp(key, FACT_LIBRARY_PREFIX, strlen(FACT_LIBRARY_PREFIX)) == 0;
}
