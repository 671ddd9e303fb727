#include "analyzer/input/sqlite/lookup.h"

#include <stdlib.h>
#include <string.h>

static int compare_ids(const void *left, const void *right)
{
    const struct lookup_row *a = left, *b = right;

    return (a->id > b->id) - (a->id < b->id);
}

struct lookup lookup_read(struct database *database, const char *table, const char *text_column,
                          const char *number_column)
{
    struct lookup lookup = {0};

    database_scan(database, table, (const char *[]){"id", text_column, number_column, NULL});
    while (database_next(database)) {
        const char *text = database_text(database, 1);
        struct lookup_row row = {.id = database_integer(database, 0),
                                 .number = database_integer(database, 2),
                                 .text = *text ? xstrdup(text) : NULL};

        row.function = function_of(row.text ? row.text : "");
        *LIST_ADD(&lookup.rows) = row;
    }
    lookup_sort(&lookup);
    return lookup;
}

void lookup_sort(struct lookup *lookup)
{
    LIST_SORT(&lookup->rows, compare_ids);
}

void lookup_free(struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->rows.count; i++)
        free(lookup->rows.items[i].text);
    free(lookup->rows.items);
}

struct lookup_row *lookup_find(const struct lookup *lookup, int64_t id)
{
    struct lookup_row wanted = {.id = id};

    if (!lookup->rows.count)
        return NULL;
    return bsearch(&wanted, lookup->rows.items, lookup->rows.count, sizeof wanted, compare_ids);
}

uint32_t lookup_name(struct lookup_row *row, struct importer *importer)
{
    if (row->text && !row->name)
        row->name = importer_string(importer, row->text, strlen(row->text));
    return row->name;
}
