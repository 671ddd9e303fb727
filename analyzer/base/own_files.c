#include "analyzer/base/own_files.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static char *find(const char *name, const char *built, const char *installed, struct error *error)
{
    char *executable = realpath("/proc/self/exe", NULL), *found = NULL;

    if (!executable) {
        error_set(error, "cannot look for %s: /proc/self/exe: %s", name, strerror(errno));
        return NULL;
    }

    const char *folder = dirname(executable), *places[] = {built, installed};
    for (size_t i = 0; i < COUNT_OF(places) && !found; i++) {
        char *path = xasprintf("%s%s/%s", folder, places[i], name);

        found = realpath(path, NULL);
        free(path);
    }
    if (!found)
        error_set(error, "%s is in neither %s%s nor %s%s", name, folder, built, folder, installed);
    free(executable);
    return found;
}

char *own_library(struct error *error)
{
    return find("libkwatch.so", "", "/../lib", error);
}

char *own_workload(const char *name, struct error *error)
{
    return find(name, "/kernels", "/../libexec/kwatch", error);
}
