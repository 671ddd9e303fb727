/* Kernel names for people. */
#ifndef KWATCH_BASE_NAMES_H
#define KWATCH_BASE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Of a redacted name, after the underscore. With 48 bits, two of 100,000 names share one in one
 * run of 50,000. */
#define PSEUDONYM_DIGITS 12

bool name_is_pseudonym(const char *name);

/* As "graph 63d253 (49 kernels): FIRST to LAST", with the symbols of two of its kernels. */
bool name_is_graph(const char *name);

/* The full name: demangled, or a copy if it is not a C++ symbol. The caller frees it. */
char *name_demangle(const char *symbol);

/* Short names, of some 50 columns at most, for the full names of a run. They are printable, and
 * two are equal only where the full names are. The caller frees each one and the array. */
char **names_shorten(char *const *full_names, size_t count);

/* Demangled and shortened on its own. The caller frees it. */
char *name_short(const char *symbol);

#endif
