#include "analyzer/base/kernel_names.h"

#include "analyzer/base/names.h"

#include <stdlib.h>
#include <string.h>

void kernel_names_add(struct kernel_names *names, const char *symbol)
{
    if (symbol)
        *LIST_ADD(&names->symbols) = symbol;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void kernel_names_resolve(struct kernel_names *names)
{
    const char **symbols = names->symbols.items;
    size_t count = 0;

    if (names->symbols.count == 0)
        return;
    qsort(symbols, names->symbols.count, sizeof *symbols, by_text);
    for (size_t i = 0; i < names->symbols.count; i++)
        if (count == 0 || strcmp(symbols[i], symbols[count - 1]) != 0)
            symbols[count++] = symbols[i];
    names->symbols.count = count;

    names->full_names = xcalloc(count, sizeof *names->full_names);
    for (size_t i = 0; i < count; i++)
        names->full_names[i] = name_demangle(symbols[i]);
    names->short_names = names_shorten(names->full_names, count);
}

void kernel_names_free(struct kernel_names *names)
{
    for (size_t i = 0; names->full_names && i < names->symbols.count; i++) {
        free(names->full_names[i]);
        free(names->short_names[i]);
    }
    free(names->full_names);
    free(names->short_names);
    free(names->symbols.items);
    *names = (struct kernel_names){0};
}

static const char *look_up(const struct kernel_names *names, char **column, const char *symbol)
{
    const char **found = symbol && column ? bsearch(&symbol, names->symbols.items,
                                                    names->symbols.count, sizeof symbol, by_text)
                                          : NULL;

    return found ? column[found - names->symbols.items] : symbol;
}

const char *kernel_name_full(const struct kernel_names *names, const char *symbol)
{
    return look_up(names, names->full_names, symbol);
}

const char *kernel_name_short(const struct kernel_names *names, const char *symbol)
{
    return look_up(names, names->short_names, symbol);
}
