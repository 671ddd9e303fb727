/* Text from traces and foreign files, which may hold any bytes. */
#ifndef KWATCH_BASE_TEXT_H
#define KWATCH_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Decodes the UTF-8 character at `text` and returns its length, or 0 if it is malformed. */
size_t text_decode(const char *text, size_t length, uint32_t *character);

/* Whether a character steers the display: the C0 and C1 controls, line separators, and the
 * overrides of writing direction. */
bool text_is_control(uint32_t character);

/* Copies in which each offending byte is spelled \xNN. The caller frees them. */
char *text_valid_utf8(const char *text); /* bytes that are not UTF-8 */
char *text_printable(const char *text);  /* those, and control characters */

/* The terminal columns that the first `length` bytes of a printable text take. */
size_t text_columns(const char *text, size_t length);

/* The texts of these two need not be terminated. `words` has a space between each two. */
bool text_is_listed(const char *words, const char *text, size_t length);

static inline bool text_begins_with(const char *text, size_t length, const char *start)
{
    return length >= strlen(start) && !memcmp(text, start, strlen(start));
}

#endif
