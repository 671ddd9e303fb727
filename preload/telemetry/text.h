/* Small operations on the names that the evidence carries. */
#ifndef KWATCH_TELEMETRY_TEXT_H
#define KWATCH_TELEMETRY_TEXT_H

#include <stddef.h>
#include <stdint.h>

#define UTF8_MAX_BYTES 4

/* Whatever the app's locale is. Returns the end of what it wrote. */
static inline char *text_put_utf8(char *out, uint32_t character)
{
    static const unsigned char lead[] = {0x00, 0xc0, 0xe0, 0xf0};

    if (character > 0x10ffff || (character >= 0xd800 && character < 0xe000))
        character = '?';
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(lead[following] | character >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return out;
}

/* FNV-1a. */
static inline uint32_t text_hash(const char *text, size_t length)
{
    uint32_t hash = 2166136261u;

    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619u;
    return hash;
}

#endif
