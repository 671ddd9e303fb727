/* Hints to the processor's caches. An address need not be valid. */
#ifndef KWATCH_RECORDER_CACHE_H
#define KWATCH_RECORDER_CACHE_H

#include <stddef.h>
#include <stdint.h>

#define CACHE_LINE_BYTES 64

static inline uintptr_t cache_line_of(const void *address)
{
    return (uintptr_t)address & -(uintptr_t)CACHE_LINE_BYTES;
}

static inline void prefetch(const void *from, size_t bytes)
{
    for (uintptr_t at = cache_line_of(from); at < (uintptr_t)from + bytes; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const void *)at, 0, 2);
}

static inline void prefetch_for_writing(const void *from, size_t bytes)
{
    for (uintptr_t at = cache_line_of(from); at < (uintptr_t)from + bytes; at += CACHE_LINE_BYTES) {
#if defined(__x86_64__) /* where the builtin only fetches for reading */
        __asm__ volatile("prefetchw (%0)" : : "r"(at));
#else
        __builtin_prefetch((const void *)at, 1);
#endif
    }
}

#endif
