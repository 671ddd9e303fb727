#include "analyzer/input/json/skipping.h"

#include <string.h>

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* Passes over white space and then a token. NULL if that is not there, or if `at` is NULL. */
static inline const char *after(const char *at, const char *end, const char *token)
{
    while (at && at < end && is_space(*at))
        at++;
    return at && (size_t)(end - at) >= strlen(token) && !memcmp(at, token, strlen(token))
               ? at + strlen(token)
               : NULL;
}

/* The same backwards, for one character. */
static const char *before(const char *start, const char *at, char token)
{
    while (at && at > start && is_space(at[-1]))
        at--;
    return at && at > start && at[-1] == token ? at - 1 : NULL;
}

struct json_seam json_seam_next(const char *text, const char *end)
{
    for (const char *at = text; (at = memchr(at, '{', end - at)); at++) {
        if (after(at + 1, end, "\"ph\"")) {
            const char *brace = before(text, before(text, at, ','), '}');

            return (struct json_seam){brace ? brace + 1 : NULL, at};
        }
    }
    return (struct json_seam){0};
}

/* Passes over a key, its string and a comma. NULL if they are not there, or the string has escapes.
 */
static inline const char *after_member(const char *at, const char *end, const char *key,
                                       struct json_value *value)
{
    const char *text = after(after(after(at, end, key), end, ":"), end, "\"");
    const char *quote = text ? memchr(text, '"', end - text) : NULL;

    if (!quote || memchr(text, '\\', quote - text))
        return NULL;
    *value = (struct json_value){text, quote - text};
    return after(quote + 1, end, ",");
}

const char *json_opening_read(struct json_opening *opening, const char *begin, const char *end)
{
    *opening = (struct json_opening){0};

    const char *at = after_member(begin + 1, end, "\"ph\"", &opening->phase);
    at = after_member(at, end, "\"cat\"", &opening->category);
    at = after_member(at, end, "\"name\"", &opening->name);
    return at ? at : begin;
}
