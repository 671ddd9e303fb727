/* Allocation for the command, which says so and ends with status 2 when memory runs out. */
#ifndef KWATCH_BASE_MEMORY_H
#define KWATCH_BASE_MEMORY_H

#include <stddef.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void out_of_memory(void);

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* open_memstream() and its fclose(). */
FILE *xopen_memstream(char **bytes, size_t *size) __attribute__((returns_nonnull));
void xclose_memstream(FILE *stream);

/* A growing array. All zeros is an empty one; free(list.items) ends it. */
#define LIST(type)              \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Appends an item and yields its address: `*LIST_ADD(&list) = item`. */
#define LIST_ADD(list)                                                                           \
    ((list)->count == (list)->capacity                                                           \
         ? (list)->items =                                                                       \
               list_grow((list)->items, &(list)->capacity, sizeof(__typeof__((list)->items[0]))) \
         : NULL,                                                                                 \
     &(list)->items[(list)->count++])

/* qsort(), unless the list is in order already. */
#define LIST_SORT(list, order) list_sort((list)->items, (list)->count, sizeof *(list)->items, order)

void list_sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *));
void *list_grow(void *items, size_t *capacity, size_t item_size) __attribute__((returns_nonnull));

#endif
