#include "preload/opencl/argument_store.h"

#include <string.h>

void argument_store_set(struct argument_store *store, uint32_t index, size_t size,
                        const void *value)
{
    const uint64_t local_memory_bytes = size;

    if (index >= TRACE_MAX_ARGUMENTS)
        return;
    if (!value) {
        value = &local_memory_bytes;
        size = sizeof local_memory_bytes;
    }
    /* A place outlives its kernel, since the handle may come back as another. */
    size_t offset = store->places[index].offset;
    bool is_new = size > store->places[index].room;
    if (is_new)
        offset = store->used;
    if (size > STORE_BYTES - offset) {
        store->unknown |= UINT64_C(1) << index;
        return;
    }
    if (is_new) {
        store->places[index].offset = offset;
        store->places[index].room = size;
        store->used = offset + size;
    }
    store->places[index].size = size;
    store->unknown &= ~(UINT64_C(1) << index);
    memcpy(store->bytes + offset, value, size);
}

void argument_store_sample(const struct argument_store *store, uint32_t count,
                           const struct call *call, const uint32_t grid[3])
{
    uint16_t sizes[TRACE_MAX_ARGUMENTS];
    const void *values[TRACE_MAX_ARGUMENTS];

    if (count > TRACE_MAX_ARGUMENTS)
        return;
    for (uint32_t i = 0; i < count; i++) {
        size_t offset = store->places[i].offset;
        sizes[i] = store->places[i].size;
        values[i] = store->bytes + offset;
        if (store->unknown >> i & 1 || offset + sizes[i] > STORE_BYTES)
            return;
    }
    arguments_sample(call, grid, (struct argument_list){count, sizes, values});
}
