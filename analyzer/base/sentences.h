/* A list of pieces of text that owns them. All zeros is an empty one. */
#ifndef KWATCH_BASE_SENTENCES_H
#define KWATCH_BASE_SENTENCES_H

#include "analyzer/base/memory.h"

struct sentences {
    LIST(char *) list;
};

void sentences_add(struct sentences *sentences, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* "a, b, c", or NULL if there are none. The caller frees it. */
char *sentences_join(const struct sentences *phrases);

/* Appends all of `from`, and leaves it empty. */
void sentences_move(struct sentences *to, struct sentences *from);
void sentences_free(struct sentences *sentences);

#endif
