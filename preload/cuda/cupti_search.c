#include "preload/cuda/cupti_search.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where the library lies under a site-packages folder, and under a toolkit or an environment. */
#define IN_PACKAGES "nvidia/{cu1[0-9],cuda_cupti}/lib"
#define IN_PREFIX                                  \
    "{lib64,lib,extras/CUPTI/lib64,targets/*/lib," \
    "lib/python3*/{site,dist}-packages/" IN_PACKAGES "}"

static const char *const prefix_variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME",
                                               "CUDA_PATH"};

static bool try_path(const char *path, int flags, struct cupti_found *found)
{
    struct link_map *map;

    found->handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
    if (!found->handle) {
        dlerror();
        return false;
    }
    snprintf(found->path, sizeof found->path, "%s",
             dlinfo(found->handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : path);
    return true;
}

static bool try_name(int flags, struct cupti_found *found)
{
    char name[32];

    snprintf(name, sizeof name, "libcupti.so.%d", found->major);
    return try_path(name, flags, found);
}

static bool try_folders(const char *root, const char *folders, struct cupti_found *found)
{
    char pattern[PATH_MAX];
    glob_t matches;

    if (!root || !*root ||
        snprintf(pattern, sizeof pattern, "%s/%s/libcupti.so.%d", root, folders, found->major) >=
            (int)sizeof pattern ||
        glob(pattern, GLOB_BRACE, NULL, &matches))
        return false;
    bool loaded = false;
    for (size_t i = matches.gl_pathc; i > 0 && !loaded; i--) /* the last is the newest */
        loaded = try_path(matches.gl_pathv[i - 1], 0, found);
    globfree(&matches);
    return loaded;
}

static int note_packages(struct dl_phdr_info *module, size_t size, void *folder)
{
    const char *end = strstr(module->dlpi_name, "-packages/");

    (void)size;
    if (end)
        snprintf(folder, PATH_MAX, "%.*s-packages", (int)(end - module->dlpi_name),
                 module->dlpi_name);
    return end != NULL;
}

static bool try_installed(struct cupti_found *found)
{
    char packages[PATH_MAX] = "";

    /* First, since a package that the app imports later will get whichever copy we load. */
    dl_iterate_phdr(note_packages, packages);
    if (try_folders(packages, IN_PACKAGES, found) || try_name(0, found))
        return true;
    for (size_t i = 0; i < sizeof prefix_variables / sizeof *prefix_variables; i++)
        if (try_folders(getenv(prefix_variables[i]), IN_PREFIX, found))
            return true;
    return try_folders("{/usr/local,/opt/cuda,/usr/local/cuda-*,/usr/local/cuda}", IN_PREFIX,
                       found) ||
           try_folders(getenv("HOME"), ".local/" IN_PREFIX, found);
}

bool cupti_search(int driver_major, struct cupti_found *found)
{
    int newest = driver_major < CUPTI_NEWEST_MAJOR ? driver_major : CUPTI_NEWEST_MAJOR;

    for (found->major = newest; found->major >= CUPTI_OLDEST_MAJOR; found->major--)
        if (try_name(RTLD_NOLOAD, found))
            return true;
    for (found->major = newest; found->major >= CUPTI_OLDEST_MAJOR; found->major--)
        if (try_installed(found))
            return true;
    return false;
}
