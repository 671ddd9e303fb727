#include "analyzer/input/nsys/string_ids.h"

#include <stdlib.h>

static int compare_ids(const void *left, const void *right)
{
    const struct nsys_string *a = left, *b = right;

    return (a->id > b->id) - (a->id < b->id);
}

void nsys_strings_read(struct nsys_strings *strings, struct database *database)
{
    database_scan(database, "StringIds", (const char *[]){"id", "value", NULL});
    while (database_next(database)) {
        const char *text = database_text(database, 1);

        *LIST_ADD(&strings->list) = (struct nsys_string){.id = database_integer(database, 0),
                                                         .text = xstrdup(text),
                                                         .api = profile_api_of(text)};
    }
    if (strings->list.count)
        qsort(strings->list.items, strings->list.count, sizeof(struct nsys_string), compare_ids);
}

void nsys_strings_free(struct nsys_strings *strings)
{
    for (size_t i = 0; i < strings->list.count; i++)
        free(strings->list.items[i].text);
    free(strings->list.items);
}

struct nsys_string *nsys_strings_find(const struct nsys_strings *strings, int64_t id)
{
    struct nsys_string wanted = {.id = id};

    if (!strings->list.count)
        return NULL;
    return bsearch(&wanted, strings->list.items, strings->list.count, sizeof wanted, compare_ids);
}
