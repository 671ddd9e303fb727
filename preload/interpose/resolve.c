/* Finds the functions behind our hooks. */
#include "preload/interpose/interpose.h"
#include "preload/telemetry/module_list.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct library_search {
    const char *prefix;
    size_t to_skip;
    char path[PATH_MAX];
};

static int match_library(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    struct library_search *search = argument;
    const char *name = basename(library->dlpi_name);
    if (!*name || strncmp(name, search->prefix, strlen(search->prefix)) != 0 || search->to_skip--)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

/* False if fewer libraries match. The handle is NULL for one of another namespace. */
static bool open_match(const char *prefix, size_t number, void **handle)
{
    /* Opening it inside the walk would take the loader's two locks in the wrong order. */
    struct library_search search = {.prefix = prefix, .to_skip = number};
    if (!module_list_visit(match_library, &search))
        return false;
    *handle = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
    return true;
}

void *loaded_library(const char *prefix)
{
    void *handle = NULL;
    open_match(prefix, 0, &handle);
    return handle;
}

bool symbol_is_ours(const void *symbol)
{
    Dl_info theirs, ours;
    return dladdr(symbol, &theirs) && dladdr(hooked_apis, &ours) &&
           theirs.dli_fbase == ours.dli_fbase;
}

/* A plug-in's calls bind to our exports even when it brings the API under another file name, or in
 * itself, and would fail if we did not find that. */
static void *search_all_libraries(const char *name)
{
    void *library;
    for (size_t number = 0; open_match("", number, &library); number++) {
        void *function = library ? real_dlsym(library, name) : NULL;
        if (function && !symbol_is_ours(function))
            return function;
        if (library)
            dlclose(library);
    }
    return NULL;
}

void *api_function(const struct api *api, const char *name)
{
    int saved_errno = errno;
    void *function = real_dlsym(RTLD_NEXT, name);
    if (!function) {
        void *library = loaded_library(api->library);
        function = library ? real_dlsym(library, name) : search_all_libraries(name);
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
