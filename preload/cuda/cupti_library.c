#include "preload/cuda/cupti_library.h"

#include "preload/cuda/cupti_buffers.h"
#include "preload/cuda/cupti_search.h"
#include "preload/cuda/driver.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"
#include "preload/trace/facts.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

/* Above the driver's highest callback id in any release so far. */
#define CALLBACK_ID_LIMIT 2048

/* Before 12.6, CUPTI could crash a program with graphs that attached it again. */
#define FIRST_DETACHABLE_MAJOR 13

#define FUNCTIONS(X)                          \
    X(cuptiActivityDisable)                   \
    X(cuptiActivityEnable)                    \
    X(cuptiActivityFlushAll)                  \
    X(cuptiActivityGetNextRecord)             \
    X(cuptiActivityGetNumDroppedRecords)      \
    X(cuptiActivityRegisterCallbacks)         \
    X(cuptiActivityRegisterTimestampCallback) \
    X(cuptiActivitySetAttribute)              \
    X(cuptiEnableCallback)                    \
    X(cuptiEnableDomain)                      \
    X(cuptiFinalize)                          \
    X(cuptiGetCallbackName)                   \
    X(cuptiGetLastError)                      \
    X(cuptiGetVersion)                        \
    X(cuptiSubscribe)                         \
    X(cuptiUnsubscribe)

static struct {
#define X(name) __typeof__ (&(name))(name);
    FUNCTIONS(X)
#undef X
} cupti;

/* Not CUPTI_ACTIVITY_KIND_KERNEL, which makes kernels run one at a time. */
static const CUpti_ActivityKind kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD};

static const char *const followed_prefixes[] = {"cuLaunchKernel", "cuLaunchCooperativeKernel",
                                                "cuGraphLaunch", "cuMemcpy", "cuMemset"};

THREAD_LOCAL uint32_t cupti_correlation;

static struct cupti_found found;
static CUpti_SubscriberHandle subscriber;
static atomic_bool is_ours, is_attached;
static THREAD_LOCAL bool is_detaching;
static _Atomic uint64_t dropped_records;

/* CUPTI gets a clock that never jumps, but starts at the time of its default one: a later client
 * inherits it, since it cannot be unregistered. */
static int64_t clock_shift_ns;

/* Keeps a flush of ours from running on after CUPTI has gone to another client. */
static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t read_clock(void)
{
    return recorder_now_ns() + clock_shift_ns;
}

static void start_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    clock_shift_ns = now.tv_sec * SECOND_NS + now.tv_nsec - recorder_now_ns();
}

int64_t cupti_time(uint64_t timestamp)
{
    return timestamp ? (int64_t)(timestamp - clock_shift_ns) : 0;
}

__attribute__((hot)) static void note_correlation(void *unused, CUpti_CallbackDomain domain,
                                                  CUpti_CallbackId id, const void *data)
{
    (void)unused, (void)domain, (void)id;
    cupti_correlation = ((const CUpti_CallbackData *)data)->correlationId;
}

static void follow_calls(void)
{
    for (CUpti_CallbackId id = 1; id < CALLBACK_ID_LIMIT; id++) {
        const char *name = NULL;
        if (cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) || !name)
            continue;
        for (size_t i = 0; i < sizeof followed_prefixes / sizeof *followed_prefixes; i++)
            if (strncmp(name, followed_prefixes[i], strlen(followed_prefixes[i])) == 0)
                cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
}

/* Spares the launching thread from clearing each new buffer. */
static void promise_zeroed_buffers(uint8_t promised)
{
    cupti.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER,
                                    &(size_t){sizeof promised}, &promised);
}

static bool load_functions(void *library)
{
    bool complete = true;
#define X(name) complete &= (cupti.name = (__typeof__(&(name)))real_dlsym(library, #name)) != NULL;
    FUNCTIONS(X)
#undef X
    return complete;
}

static bool enable_records(void)
{
    start_clock();
    promise_zeroed_buffers(true);
    if (cupti.cuptiActivityRegisterTimestampCallback(read_clock) ||
        cupti.cuptiActivityRegisterCallbacks(cupti_buffer_lend, cupti_buffer_take_back) ||
        cupti.cuptiActivityEnable(kinds[0]))
        return false;
    for (size_t i = 1; i < sizeof kinds / sizeof *kinds; i++)
        cupti.cuptiActivityEnable(kinds[i]);
    follow_calls();
    return true;
}

const char *cupti_start(void)
{
    uint32_t api_version = 0;
    int driver_version = 0;

    CU(cuDriverGetVersion)(&driver_version);
    if (driver_version / 1000 < CUPTI_OLDEST_MAJOR)
        return "it needs a driver for CUDA 12";
    if (!cupti_search(driver_version / 1000, &found) || !load_functions(found.handle))
        return found.is_barred ? "the program has loaded a libcupti that kwatch cannot use"
                               : "no libcupti 12 or 13 that this driver can run was found";

    CUptiResult result = cupti.cuptiSubscribe(&subscriber, note_correlation, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return "another profiler is using it";
    if (result != CUPTI_SUCCESS)
        return "it does not work with this driver or device";
    is_ours = is_attached = true;
    if (!enable_records()) {
        cupti_stop();
        return "it cannot time kernels on this device";
    }
    cupti.cuptiGetVersion(&api_version);
    cupti.cuptiGetLastError();
    recorder_fact(TRACE_WHOLE_RUN, FACT_CUPTI, "%d (API %u)", found.major, api_version);
    return NULL;
}

int cupti_major_attached(void)
{
    return is_attached ? found.major : 0;
}

void cupti_stop(void)
{
    /* Times are read first: once CUPTI is off, a graph's next replay overwrites them. */
    cupti_flush(true);
    pthread_mutex_lock(&flush_lock);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        cupti.cuptiActivityDisable(kinds[i]);
    cupti_buffers_distrust();
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cupti.cuptiUnsubscribe(subscriber);
    promise_zeroed_buffers(false);
    cupti.cuptiGetLastError();
    is_ours = false;
    pthread_mutex_unlock(&flush_lock);
}

/* CUPTI's manual names the end of a call into the driver as the safe place for this. */
static void finalize_at_exit(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *data)
{
    (void)unused, (void)domain, (void)id;
    if (is_detaching && ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_EXIT) {
        is_detaching = false;
        is_attached = cupti.cuptiFinalize() != CUPTI_SUCCESS;
    }
}

void cupti_detach(void)
{
    if (found.major < FIRST_DETACHABLE_MAJOR ||
        cupti.cuptiSubscribe(&subscriber, finalize_at_exit, NULL))
        return;
    cupti.cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    is_detaching = true;
    CU(cuCtxGetCurrent)(&(CUcontext){0});
    is_detaching = false;
    if (is_attached)
        cupti.cuptiUnsubscribe(subscriber);
}

void cupti_flush(bool forced)
{
    size_t dropped = 0;

    pthread_mutex_lock(&flush_lock);
    if (is_ours) {
        cupti.cuptiActivityFlushAll(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped);
        dropped_records += dropped;
    }
    pthread_mutex_unlock(&flush_lock);
}

uint64_t cupti_take_dropped(void)
{
    return atomic_exchange(&dropped_records, 0);
}

const void *cupti_next_record(uint8_t *buffer, size_t bytes, const void *previous)
{
    CUpti_Activity *record = (CUpti_Activity *)previous;
    return cupti.cuptiActivityGetNextRecord(buffer, bytes, &record) ? NULL : record;
}
