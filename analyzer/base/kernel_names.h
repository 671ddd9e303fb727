/* The full and short names of a set of kernels, looked up by the driver's spelling. */
#ifndef KWATCH_BASE_KERNEL_NAMES_H
#define KWATCH_BASE_KERNEL_NAMES_H

#include "analyzer/base/memory.h"

/* Start from all zeros, add every symbol, then resolve once. */
struct kernel_names {
    LIST(const char *) symbols; /* the caller's, which must outlive the set */
    char **full_names, **short_names;
};

/* NULL and repeated symbols are fine. */
void kernel_names_add(struct kernel_names *names, const char *symbol);
void kernel_names_resolve(struct kernel_names *names);
void kernel_names_free(struct kernel_names *names);

/* Both return the symbol itself if it was not added. */
const char *kernel_name_full(const struct kernel_names *names, const char *symbol);
const char *kernel_name_short(const struct kernel_names *names, const char *symbol);

#endif
