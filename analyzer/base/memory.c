#include "analyzer/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void out_of_memory(void)
{
    fputs("kwatch: out of memory\n", stderr);
    exit(2);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

FILE *xopen_memstream(char **bytes, size_t *size)
{
    return checked(open_memstream(bytes, size));
}

void xclose_memstream(FILE *stream)
{
    if (ferror(stream) || fclose(stream) != 0)
        out_of_memory();
}

void *list_grow(void *items, size_t *capacity, size_t item_size)
{
    *capacity = *capacity ? *capacity * 2 : 8;
    return xreallocarray(items, *capacity, item_size);
}

void list_sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (order((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, order);
            return;
        }
    }
}
