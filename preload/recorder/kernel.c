#include "preload/recorder/kernel.h"

#include "preload/recorder/recorder.h"
#include "preload/recorder/registry.h"
#include "preload/trace/limits.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Some 20,000 kernels with names as long as PyTorch's, which launches a few hundred. */
#define MAX_KERNEL_BYTES (8u << 20)
/* What the allocator and the tree add to each. */
#define OVERHEAD_BYTES 48

static void *tree;
static size_t bytes_used;

static int compare_kernels(const void *left, const void *right)
{
    const struct kernel *a = left, *b = right;
    int order = memcmp(&a->code, &b->code, sizeof a->code);
    if (order)
        return order;
    if (a->static_shared_bytes != b->static_shared_bytes)
        return a->static_shared_bytes < b->static_shared_bytes ? -1 : 1;
    return strcmp(a->name, b->name);
}

static struct kernel *intern_locked(const char *name, const struct trace_code *code,
                                    uint32_t static_shared_bytes)
{
    size_t length = strnlen(name, TRACE_MAX_STRING_BYTES - 1);
    size_t size = sizeof(struct kernel) + length + 1;
    struct kernel *kernel = calloc(1, size);
    if (!kernel)
        return NULL;
    kernel->code = *code;
    kernel->static_shared_bytes = static_shared_bytes;
    memcpy(kernel->name, name, length);

    struct kernel **node = bytes_used + size <= MAX_KERNEL_BYTES
                               ? tsearch(kernel, &tree, compare_kernels)
                               : tfind(kernel, &tree, compare_kernels);
    struct kernel *interned = node ? *node : NULL;
    if (interned == kernel)
        bytes_used += size + OVERHEAD_BYTES;
    else
        free(kernel);
    return interned;
}

struct kernel *kernel_intern(const char *name, const struct trace_code *code,
                             uint32_t static_shared_bytes)
{
    registry_lock();
    struct kernel *kernel = intern_locked(name, code, static_shared_bytes);
    registry_unlock();
    if (!kernel)
        recorder_warn("no memory is left for the names of further kernels");
    return kernel;
}
