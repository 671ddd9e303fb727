/* Finds the functions behind our hooks. */
#include "preload/interpose/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct library_search {
    const char *prefix;
    char path[PATH_MAX];
};

static int match_library(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    struct library_search *search = argument;
    if (strncmp(basename(library->dlpi_name), search->prefix, strlen(search->prefix)) != 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

void *loaded_library(const char *prefix)
{
    /* Opening it inside the walk would take the loader's two locks in the wrong order. */
    struct library_search search = {.prefix = prefix};
    if (!dl_iterate_phdr(match_library, &search))
        return NULL;
    return dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
}

void *api_function(const struct api *api, const char *name)
{
    int saved_errno = errno;
    void *function = real_dlsym(RTLD_NEXT, name);
    if (!function) {
        void *library = loaded_library(api->library);
        function = library ? real_dlsym(library, name) : NULL;
    }
    if (!function)
        dlerror(); /* the failure is ours, and the app must not find it */
    errno = saved_errno;
    return function;
}

void *hook_resolve(const struct api *api, struct hook *hook)
{
    void *function = api_function(api, hook->name);
    void *known = NULL;
    if (function && !atomic_compare_exchange_strong(&hook->real, &known, function))
        return known;
    return function;
}
