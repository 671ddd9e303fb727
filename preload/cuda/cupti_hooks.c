/* CUPTI serves one client a process. These hooks give it up as soon as the app reaches for it.
 *
 * Each function here takes at most four integers or pointers and returns a status, so one
 * signature passes them all on, whatever the release. */
#include "preload/cuda/cupti_hooks.h"

#include "preload/cuda/timer.h"
#include "preload/recorder/handle_map.h"

#include <dlfcn.h>
#include <errno.h>

#define CUPTI_ERROR_NOT_INITIALIZED 15

#define CLAIMS(X)                             \
    X(cuptiActivityDisable)                   \
    X(cuptiActivityEnable)                    \
    X(cuptiActivityEnableAndDump)             \
    X(cuptiActivityEnableContext)             \
    X(cuptiActivityRegisterCallbacks)         \
    X(cuptiActivityRegisterTimestampCallback) \
    X(cuptiActivitySetAttribute)              \
    X(cuptiFinalize)                          \
    X(cuptiGetTimestamp)                      \
    X(cuptiProfilerInitialize)                \
    X(cuptiSetThreadIdType)                   \
    X(cuptiSubscribe)                         \
    X(cuptiSubscribe_v2)

typedef int claim(void *, void *, void *, void *);

/* clang-format off */
#define X(symbol) EXPORT claim symbol;
CLAIMS(X)
#undef X

enum {
#define X(symbol) INDEX_##symbol,
    CLAIMS(X)
#undef X
    CLAIM_COUNT
};

static struct hook hooks[] = {
#define X(symbol) {.name = #symbol, .replacement = (void *)(symbol)},
    CLAIMS(X)
#undef X
};
/* clang-format on */

static void leave_cupti(void)
{
    int saved_errno = errno;
    timer_leave_cupti("the app started its own profiler");
    errno = saved_errno;
}

const struct api cupti_api = {
    .prefix = "cupti",
    .library = "libcupti.so",
    .hooks = hooks,
    .hook_count = CLAIM_COUNT,
    .on_namesake = leave_cupti,
};

/* A function of the copy of CUPTI that the caller was linked with, or NULL. */
static claim *callers_own(const struct hook *hook, const void *caller)
{
    Dl_info module;

    void *library =
        dladdr(caller, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = library ? real_dlsym(library, hook->name) : NULL;
    if (function == hook->replacement)
        function = NULL;
    if (function && dladdr(function, &module))
        dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD); /* it must outlast our note of it */
    if (library)
        dlclose(library);
    dlerror();
    return (claim *)function;
}

/* A process can have two copies, of which the first need not be the caller's. */
static claim *real_for(size_t index, const void *caller)
{
    static struct handle_map by_caller[] = {[0 ... CLAIM_COUNT - 1] = HANDLE_MAP_INIT};

    claim *real = (claim *)handle_map_find(&by_caller[index], caller);
    if (real)
        return real;
    int saved_errno = errno;
    real = callers_own(&hooks[index], caller);
    if (!real)
        real = (claim *)hook_real(&cupti_api, &hooks[index]);
    if (real)
        handle_map_put(&by_caller[index], caller, (void *)real);
    errno = saved_errno;
    return real;
}

#define X(symbol)                                                            \
    int symbol(void *a, void *b, void *c, void *d)                           \
    {                                                                        \
        leave_cupti();                                                       \
        claim *real = real_for(INDEX_##symbol, __builtin_return_address(0)); \
        return real ? real(a, b, c, d) : CUPTI_ERROR_NOT_INITIALIZED;        \
    }
CLAIMS(X)
