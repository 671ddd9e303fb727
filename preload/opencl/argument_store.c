#include "preload/opencl/argument_store.h"

#include "preload/opencl/timer.h"
#include "preload/recorder/handle_map.h"

#include <errno.h>
#include <string.h>

/* Handles below the first are stored with the second added, to look like any other address. */
#define LOWEST_PLAIN_ADDRESS (UINT64_C(1) << 40)
#define ADDRESS_MARK (UINT64_C(0x7f) << 40)
/* They are never forgotten, as the heap gives out the same ones again. */
#define MOST_LOW_HANDLES 8192

/* The least that a device must allow a kernel. */
#define STORE_BYTES 1024
/* A program that makes a kernel object for each launch has new handles without end. */
#define STORES 1024

/* It needs no lock: OpenCL forbids setting a kernel's arguments while another thread uses it. A
 * program that does so anyway spoils only a sample, as does a store that is taken over in use. */
struct argument_store {
    _Atomic(const struct argument_claim *) owner;
    struct {
        uint16_t offset, size, room;
    } places[TRACE_MAX_ARGUMENTS];
    uint64_t unknown; /* a mask of those that found no room, or were lost with another store */
    size_t used;
    unsigned char bytes[STORE_BYTES];
};

static struct handle_map low_handles = HANDLE_MAP_INIT;

static bool is_low_handle(uint64_t value)
{
    return value && value < LOWEST_PLAIN_ADDRESS &&
           handle_map_find(&low_handles, (const void *)(uintptr_t)value);
}

void *argument_store_note_memory(void *handle)
{
    static _Atomic uint32_t count;
    int saved_errno = errno;

    if (handle && (uintptr_t)handle < LOWEST_PLAIN_ADDRESS && count < MOST_LOW_HANDLES &&
        opencl_is_recorded() && !is_low_handle((uintptr_t)handle))
        count += handle_map_put(&low_handles, handle, handle);
    errno = saved_errno;
    return handle;
}

/* NULL if it has never had one, or has lost it. */
static struct argument_store *store_of(const struct argument_claim *claim)
{
    struct argument_store *store = claim->store;

    return store && store->owner == claim ? store : NULL;
}

/* The one that was taken longest ago. */
static struct argument_store *take_store(struct argument_claim *claim)
{
    static struct argument_store stores[STORES];
    static _Atomic uint32_t taken;
    struct argument_store *store = &stores[taken++ % STORES];

    store->owner = claim;
    memset(store->places, 0, sizeof store->places);
    store->unknown = claim->store ? UINT64_MAX : 0;
    store->used = 0;
    claim->store = store;
    return store;
}

void argument_store_set(struct argument_claim *claim, uint32_t index, size_t size,
                        const void *value)
{
    struct argument_store *store = store_of(claim);
    uint64_t word = size; /* with no value, that of some local memory */

    if (index >= TRACE_MAX_ARGUMENTS)
        return;
    if (!store)
        store = take_store(claim);
    if (value && size == sizeof word) {
        memcpy(&word, value, sizeof word);
        word |= is_low_handle(word) ? ADDRESS_MARK : 0;
    }
    if (!value || size == sizeof word) {
        value = &word;
        size = sizeof word;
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

void argument_store_sample(const struct argument_claim *claim, uint32_t count,
                           const struct call *call, const uint32_t grid[3])
{
    const struct argument_store *store = store_of(claim);
    uint16_t sizes[TRACE_MAX_ARGUMENTS];
    const void *values[TRACE_MAX_ARGUMENTS];

    if (!store || count > TRACE_MAX_ARGUMENTS)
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
