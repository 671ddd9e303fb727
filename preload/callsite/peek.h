/* Reads memory at addresses that may be wrong. Under the loader's lock (telemetry/loader.h). */
#ifndef KWATCH_CALLSITE_PEEK_H
#define KWATCH_CALLSITE_PEEK_H

#include <stdbool.h>
#include <stdint.h>

/* Before each capture: forgets which pages were readable. */
void peek_begin(void);

/* False if the word is not aligned or not readable. Changes errno. */
bool peek_word(uintptr_t address, uintptr_t *word);

/* For a word that is known to be readable, though it may be any part of any object. */
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t
peek_unchecked(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

#endif
