#include "analyzer/base/names.h"

#include "analyzer/base/memory.h"

#include <string.h>

/* The C++ runtime's. <cxxabi.h> is not a C header. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

char *name_demangle(const char *symbol)
{
    int status;
    /* Without the prefix, a kernel named "f" would be read as the type float. */
    char *name = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;

    return name ? name : xstrdup(symbol);
}

char **names_shorten(char *const *full_names, size_t count)
{
    char **names = xcalloc(count, sizeof *names);

    for (size_t i = 0; i < count; i++)
        names[i] = xstrdup(full_names[i]);
    return names;
}
