#include "preload/cuda/cupti_search.h"

#include "preload/recorder/environment.h"
#include "preload/telemetry/module_list.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

/* Where the library lies under a site-packages folder, and under a toolkit or an environment. */
#define IN_PACKAGES "nvidia/{cu1[0-9],cuda_cupti}/lib"
#define IN_PREFIX                                  \
    "{lib64,lib,extras/CUPTI/lib64,targets/*/lib," \
    "lib/python3*/{site,dist}-packages/" IN_PACKAGES "}"

#define SYSTEM_PREFIXES "{/usr/local,/opt/cuda,/usr/local/cuda-*,/usr/local/cuda}"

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

static bool try_matches(const char *pattern, struct cupti_found *found)
{
    glob_t matches;

    if (glob(pattern, GLOB_BRACE, NULL, &matches))
        return false;
    bool loaded = false;
    for (size_t i = matches.gl_pathc; i > 0 && !loaded; i--) /* the last is the newest */
        loaded = try_path(matches.gl_pathv[i - 1], 0, found);
    globfree(&matches);
    return loaded;
}

/* In each place the newest release that the driver can run comes first. */
#define EACH_RELEASE(found, newest) \
    for ((found)->major = (newest); (found)->major >= CUPTI_OLDEST_MAJOR; (found)->major--)

static bool try_name(int flags, int newest, struct cupti_found *found)
{
    char name[32];

    EACH_RELEASE (found, newest) {
        snprintf(name, sizeof name, "libcupti.so.%d", found->major);
        if (try_path(name, flags, found))
            return true;
    }
    return false;
}

static bool try_folders(const char *root, const char *folders, int newest,
                        struct cupti_found *found)
{
    char pattern[PATH_MAX];

    if (!root || !*root)
        return false;
    EACH_RELEASE (found, newest) {
        int length =
            snprintf(pattern, sizeof pattern, "%s/%s/libcupti.so.%d", root, folders, found->major);
        if (length < (int)sizeof pattern && try_matches(pattern, found))
            return true;
    }
    return false;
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

/* Under any name: a wheel may carry it as libcupti-1a2b3c4d.so.11.8. */
static int is_cupti(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    return fnmatch("libcupti[.-]*", basename(module->dlpi_name), 0) == 0;
}

bool cupti_search(int driver_major, struct cupti_found *found)
{
    int newest = driver_major < CUPTI_NEWEST_MAJOR ? driver_major : CUPTI_NEWEST_MAJOR;
    char packages[PATH_MAX] = "";

    found->is_barred = false;
    if (try_name(RTLD_NOLOAD, newest, found))
        return true;
    found->is_barred = module_list_visit(is_cupti, NULL);
    if (found->is_barred)
        return false;

    /* Early, since a package that the app imports later will get whichever copy we load. */
    module_list_visit(note_packages, packages);
    if (try_folders(packages, IN_PACKAGES, newest, found) || try_name(0, newest, found))
        return true;
    for (size_t i = 0; i < sizeof prefix_variables / sizeof *prefix_variables; i++)
        if (try_folders(environment_find(prefix_variables[i]), IN_PREFIX, newest, found))
            return true;
    return try_folders(SYSTEM_PREFIXES, IN_PREFIX, newest, found) ||
           try_folders(environment_find("HOME"), ".local/" IN_PREFIX, newest, found);
}
