#include "analyzer/base/sentences.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void sentences_add(struct sentences *sentences, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);
    *LIST_ADD(&sentences->list) = text;
}

char *sentences_join(const struct sentences *phrases)
{
    char *list = NULL;
    size_t length;

    if (phrases->list.count == 0)
        return NULL;

    FILE *text = xopen_memstream(&list, &length);
    for (size_t i = 0; i < phrases->list.count; i++)
        fprintf(text, "%s%s", i ? ", " : "", phrases->list.items[i]);
    xclose_memstream(text);
    return list;
}

void sentences_move(struct sentences *to, struct sentences *from)
{
    for (size_t i = 0; i < from->list.count; i++)
        *LIST_ADD(&to->list) = from->list.items[i];
    from->list.count = 0;
    sentences_free(from);
}

void sentences_free(struct sentences *sentences)
{
    for (size_t i = 0; i < sentences->list.count; i++)
        free(sentences->list.items[i]);
    free(sentences->list.items);
    *sentences = (struct sentences){0};
}
