/* Unsigned numbers of `size` bytes, the lowest first. Both functions advance the cursor. */
#ifndef KWATCH_TRACE_LITTLE_ENDIAN_H
#define KWATCH_TRACE_LITTLE_ENDIAN_H

#include <stdint.h>

static inline void little_endian_put(uint8_t **cursor, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        *(*cursor)++ = value >> (8 * i);
}

static inline uint64_t little_endian_take(const uint8_t **cursor, unsigned size)
{
    uint64_t value = 0;

    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)(*(*cursor)++) << (8 * i);
    return value;
}

#endif
