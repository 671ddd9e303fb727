/* NVTX is compiled into each module that uses it, and finds its tool only by asking getenv() for
 * NVTX_INJECTION64_PATH. Setting that would show in the app and its children, and would make
 * profilers that set it themselves stand back. So the environment is left alone, and only NVTX's
 * own question is answered with this library, when no other tool has claimed it. */
#include "preload/interpose/interpose.h"
#include "preload/nvtx/nvtx_api.h"
#include "preload/recorder/environment.h"
#include "preload/recorder/recorder.h"
#include "preload/recorder/threads.h"
#include "preload/telemetry/loader.h"
#include "preload/telemetry/module_list.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *(*_Atomic next_getenv)(const char *name);

__attribute__((constructor)) static void find_next_getenv(void)
{
    next_getenv = real_dlsym(RTLD_NEXT, "getenv");
}

/* Allocators and sanitizers read their settings before any constructor, when dlsym cannot run. */
__attribute__((no_sanitize("address", "thread"))) static char *early_getenv(const char *name)
{
    for (char **entry = environ; entry && *entry && *name; entry++) {
        size_t same = 0;
        while (name[same] && name[same] == (*entry)[same])
            same++;
        if (!name[same] && (*entry)[same] == '=')
            return *entry + same + 1;
    }
    return NULL;
}

__attribute__((no_sanitize("address", "thread"))) static bool has_starting_nvtx(uintptr_t from,
                                                                                uintptr_t until)
{
    from += -from % alignof(struct nvtx_globals);
    for (; from + sizeof(struct nvtx_globals) <= until; from += alignof(struct nvtx_globals)) {
        const struct nvtx_globals *globals = (const void *)from;
        if (globals->callbacks.size == sizeof globals->callbacks &&
            globals->version_info.size == sizeof globals->version_info &&
            globals->version_info.version == 3 && globals->init_state == NVTX_API_INIT_STARTED)
            return true;
    }
    return false;
}

/* 1 if the module holds the caller and NVTX is what is asking; -1 if the app is. */
static int judge_caller(struct dl_phdr_info *module, size_t size, void *caller)
{
    const ElfW(Phdr) *segments = module->dlpi_phdr;
    bool holds_caller = false;

    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        holds_caller |=
            segments[i].p_type == PT_LOAD &&
            (uintptr_t)caller - module->dlpi_addr - segments[i].p_vaddr < segments[i].p_memsz;
    if (!holds_caller)
        return 0;
    if (strncmp(basename(module->dlpi_name), "libnvToolsExt", strlen("libnvToolsExt")) == 0)
        return 1;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        uintptr_t start = module->dlpi_addr + segments[i].p_vaddr;
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_W) &&
            has_starting_nvtx(start, start + segments[i].p_filesz))
            return 1;
    }
    return -1;
}

static char *offer_library(void *caller)
{
    int saved_errno = errno;
    Dl_info self;

    loader_lock();
    bool is_nvtx = module_list_visit(judge_caller, caller) > 0;
    loader_unlock();
    bool is_offered = is_nvtx && recorder_is_enabled(NULL) && dladdr(&next_getenv, &self);
    errno = saved_errno;
    return is_offered ? (char *)self.dli_fname : NULL;
}

__attribute__((no_sanitize("address", "thread"))) EXPORT char *getenv(const char *name)
{
    /* NVML, CUPTI and the driver ask on our behalf, at moments that the app knows nothing of. */
    if (thread_is_ours || thread_is_borrowed)
        return environment_find(name);

    char *(*next)(const char *) = next_getenv;
    char *value = next ? next(name) : early_getenv(name);

    if (value || name[0] != NVTX_TOOL_VARIABLE[0] || strcmp(name, NVTX_TOOL_VARIABLE) != 0)
        return value;
    return offer_library(__builtin_return_address(0));
}
