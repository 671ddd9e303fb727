/* Reads memory at addresses that may be wrong. */
#ifndef KWATCH_CALLSITE_PEEK_H
#define KWATCH_CALLSITE_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Pages that were found readable a moment ago. All zeros at first. */
struct known_pages {
    uintptr_t numbers[64];
};

/* False if any of the bytes is not readable. Changes errno. */
bool peek_bytes(struct known_pages *pages, uintptr_t address, void *bytes, size_t size);

/* For a word that is known to be readable, though it may be any part of any object. */
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t
peek_unchecked(uintptr_t address)
{
    return *(const volatile uintptr_t *)address;
}

#endif
