/* How a walk of a stack reads memory, at addresses that may be wrong.
 *
 * An app's thread walks its own stack, under the loader's lock (telemetry/loader.h), and what that
 * stack refers to stays (peek.h). Of our threads only the sampler walks, and what it reads can be
 * unmapped at any moment, so it gets the kernel's copies (snapshot.h). */
#ifndef KWATCH_CALLSITE_WALK_MEMORY_H
#define KWATCH_CALLSITE_WALK_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False if any of the bytes cannot be read. Changes errno. */
bool peek(uintptr_t address, void *bytes, size_t size);

/* Before each walk: forgets what earlier ones have seen. */
void peek_afresh(void);

/* The little-endian number of up to 8 bytes at an address, or 0. */
static inline uintptr_t peek_number(uintptr_t address, size_t size)
{
    uintptr_t number = 0;

    return peek(address, &number, size) ? number : 0;
}

static inline uintptr_t peek_word(uintptr_t address)
{
    return peek_number(address, sizeof(uintptr_t));
}

#endif
