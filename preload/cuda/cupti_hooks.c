/* CUPTI serves one client a process. These hooks give it up as soon as the app reaches for it.
 *
 * Each function here takes at most four integers or pointers and returns a status, so one
 * signature passes them all on, whatever the release. */
#include "preload/cuda/cupti_hooks.h"

#include "preload/cuda/timer.h"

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

static int give_way(struct hook *hook, void *a, void *b, void *c, void *d)
{
    leave_cupti();
    claim *real = (claim *)hook_real(&cupti_api, hook);
    return real ? real(a, b, c, d) : CUPTI_ERROR_NOT_INITIALIZED;
}

#define X(symbol)                                            \
    int symbol(void *a, void *b, void *c, void *d)           \
    {                                                        \
        return give_way(&hooks[INDEX_##symbol], a, b, c, d); \
    }
CLAIMS(X)
