#include "analyzer/ranks/collective.h"

#include "analyzer/base/memory.h"

#include <string.h>

/* The libraries, the custom kernels of inference servers, and what people call their own. */
static const char *const marks[] = {
    "nccl",      "rccl",       "mscclpp",     "nvshmem",    "deep_ep",       "cross_device_reduce",
    "allreduce", "all_reduce", "allgather",   "all_gather", "reducescatter", "reduce_scatter",
    "alltoall",  "all_to_all", "userbuffers",
};

bool kernel_is_collective(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasestr(name, marks[i]))
            return true;
    return false;
}
