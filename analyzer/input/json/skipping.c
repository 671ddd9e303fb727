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

bool json_is_unwanted(const char *begin, const char *end, json_filter *wants)
{
    const char *at = after(after(after(begin + 1, end, "\"ph\""), end, ":"), end, "\"");

    at = at && at < end ? after(at + 1, end, "\"") : NULL; /* a phase is one letter */
    at = after(after(after(after(at, end, ","), end, "\"cat\""), end, ":"), end, "\"");

    const char *quote = at;
    while (quote && quote < end && *quote != '"' && *quote != '\\')
        quote++;
    return after(quote, end, "\"") && !wants(&(struct json_value){at, quote - at});
}
