/* Hashes that are the same in every run of kwatch. */
#ifndef KWATCH_BASE_HASH_H
#define KWATCH_BASE_HASH_H

#include <stdint.h>
#include <string.h>
#include <zlib.h>

static inline uint64_t hash_text(const char *text)
{
    return crc32_z(0, (const Bytef *)text, strlen(text));
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ (value + 1)) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

#endif
