#include "analyzer/base/text.h"

#include "analyzer/base/memory.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* mbrtowc() would depend on the locale, and glibc's takes code points that JSON readers refuse. */
size_t text_decode(const char *text, size_t length, uint32_t *character)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;

    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;

    uint32_t code = bytes[0] & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < smallest[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    *character = code;
    return size;
}

bool text_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static char *escaped(const char *text, bool controls_too)
{
    size_t length = strlen(text);
    char *copy = xcalloc(length + 1, strlen("\\xff")), *next = copy;

    for (size_t at = 0; at < length;) {
        uint32_t character;
        size_t size = text_decode(text + at, length - at, &character);

        if (size == 0 || (controls_too && text_is_control(character))) {
            next += sprintf(next, "\\x%02x", (unsigned char)text[at++]);
        } else {
            next = mempcpy(next, text + at, size);
            at += size;
        }
    }
    return xreallocarray(copy, next - copy + 1, 1);
}

char *text_valid_utf8(const char *text)
{
    return escaped(text, false);
}

char *text_printable(const char *text)
{
    return escaped(text, true);
}

size_t text_columns(const char *text, size_t length)
{
    size_t columns = 0;

    for (size_t at = 0; at < length;) {
        uint32_t character;
        size_t size = text_decode(text + at, length - at, &character);
        int width = character < 0x80 ? 1 : wcwidth((wchar_t)character);

        columns += width < 0 ? 1 : width;
        at += size ? size : 1;
    }
    return columns;
}

bool text_is_listed(const char *words, const char *text, size_t length)
{
    const char *end = words + strlen(words);

    if (!length || memchr(text, ' ', length))
        return false;
    for (const char *at = words; (at = memmem(at, end - at, text, length)); at++)
        if ((at == words || at[-1] == ' ') && (at + length == end || at[length] == ' '))
            return true;
    return false;
}
