#include "analyzer/input/json/passages.h"

#include <stddef.h>
#include <string.h>

/* Just after the first such text, or NULL. For the few bytes that lie before it, memmem() takes
 * longer to set up than this to search. */
static inline const char *after_first(const char *at, const char *end, const char *text)
{
    for (; at && end - at >= (ptrdiff_t)strlen(text); at++)
        if (!memcmp(at, text, strlen(text)))
            return at + strlen(text);
    return NULL;
}

static struct json_passage from_next_key(const char *at, const char *end)
{
    const char *name = end ? after_first(at, end, "\"") : NULL;
    const char *after_key = after_first(name, end, "\"");

    return after_key && after_key < end ? (struct json_passage){name - 1, after_key, end}
                                        : (struct json_passage){0};
}

struct json_passage json_passage_before_time(const char *event, const char *rest, const char *end)
{
    return from_next_key(event, after_first(rest, end, "\"ts\""));
}

struct json_passage json_passage_after_correlation(const char *rest, const char *end)
{
    const char *value = after_first(rest, end, "\"correlation\"");

    return from_next_key(value, value ? memrchr(value, ':', end - value) : NULL);
}
