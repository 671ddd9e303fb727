/* The fake CUPTI. Like the real one it has one subscriber and a buffer for each thread, fills in
 * times where the records lie and only in the order of the calls, and holds a buffer back until all
 * its work has ended. With FAKE_CUPTI_MUTE it accepts every call and records nothing. With
 * FAKE_CUPTI_DROP=N it finds no room for every Nth record. With FAKE_CUPTI_TELL it says when it is
 * detached. */
#include "tests/cuda/fake/fake.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

union record {
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityCdpKernel child;
    CUpti_ActivityMemcpy5 copy;
    CUpti_ActivityMemset4 fill;
};

struct buffer {
    union record *records;
    struct fake_work *work;
    size_t count, capacity;
    pthread_t thread;
    bool is_open;
    struct buffer *next;
};

static const char *const callback_names[] = {"", "cuLaunchKernel", "cuMemAlloc_v2"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer *buffers;
static CUpti_BuffersCallbackRequestFunc lend;
static CUpti_BuffersCallbackCompleteFunc take_back;
static CUpti_TimestampCallbackFunc read_clock;
static _Atomic(CUpti_CallbackFunc) subscriber;
static atomic_bool callbacks_are_on, domain_is_on, enabled[CUPTI_ACTIVITY_KIND_COUNT];
static bool buffers_come_zeroed;
static atomic_uint call_count;
static size_t drop_period, work_count;
static atomic_size_t dropped;
static _Thread_local uint32_t correlation;

static void on_call(const char *symbol)
{
    CUpti_CallbackFunc callback = subscriber;

    correlation = ++call_count;
    if (callback && callbacks_are_on)
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, 1,
                 &(CUpti_CallbackData){.correlationId = correlation});
}

static void on_return(void)
{
    CUpti_CallbackFunc callback = subscriber;

    if (callback && domain_is_on)
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, 2,
                 &(CUpti_CallbackData){.callbackSite = CUPTI_API_EXIT});
}

static CUpti_ActivityKind kind_of(const struct fake_work *work)
{
    if (work->kernel)
        return CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    return work->copy_kind ? CUPTI_ACTIVITY_KIND_MEMCPY : CUPTI_ACTIVITY_KIND_MEMSET;
}

/* The times are those of the client's clock, which is `shift` ahead of ours; or 0. */
static void write_record(union record *record, const struct fake_work *work, uint32_t id,
                         bool has_ended, uint64_t shift)
{
#define COMMON                                                                 \
    .kind = kind_of(work), .correlationId = id, .deviceId = work->device,      \
    .streamId = work->stream, .start = has_ended ? work->start_ns + shift : 0, \
    .end = has_ended ? work->end_ns + shift : 0

    if (work->is_child) {
        record->child = (CUpti_ActivityCdpKernel){COMMON, .name = work->kernel};
        record->child.kind = CUPTI_ACTIVITY_KIND_CDP_KERNEL;
    } else if (work->kernel)
        record->kernel = (CUpti_ActivityKernel9){COMMON,
                                                 .name = work->kernel,
                                                 .gridX = work->grid[0],
                                                 .gridY = work->grid[1],
                                                 .gridZ = work->grid[2],
                                                 .blockX = work->block[0],
                                                 .blockY = work->block[1],
                                                 .blockZ = work->block[2]};
    else if (work->copy_kind)
        record->copy =
            (CUpti_ActivityMemcpy5){COMMON, .bytes = work->bytes, .copyKind = work->copy_kind};
    else
        record->fill = (CUpti_ActivityMemset4){COMMON, .bytes = work->bytes};
}

static struct buffer *open_buffer(void)
{
    struct buffer **link = &buffers;
    uint8_t *data;
    size_t size, limit;

    for (; *link; link = &(*link)->next)
        if ((*link)->is_open && pthread_equal((*link)->thread, pthread_self()))
            return *link;
    lend(&data, &size, &limit);
    if (!data)
        return NULL;
    if (!buffers_come_zeroed)
        memset(data, 0, size);
    else if (data[size - 1])
        abort();
    size_t capacity = size / sizeof(union record);
    *link = malloc(sizeof **link);
    **link = (struct buffer){(union record *)data, calloc(capacity, sizeof(struct fake_work)),
                             .capacity = capacity, .thread = pthread_self(), .is_open = true};
    return *link;
}

static void on_work(const struct fake_work *work)
{
    pthread_mutex_lock(&lock);
    bool is_wanted = enabled[kind_of(work)], has_room = !drop_period || ++work_count % drop_period;
    struct buffer *buffer = is_wanted && has_room ? open_buffer() : NULL;
    dropped += is_wanted && !buffer;
    if (buffer) {
        buffer->work[buffer->count] = *work;
        buffer->work[buffer->count].correlation = correlation;
        buffer->is_open = ++buffer->count < buffer->capacity;
    }
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiGetTimestamp(uint64_t *time_ns)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    *time_ns = read_clock ? read_clock() : now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
    return CUPTI_SUCCESS;
}

/* How far the client's clock is ahead of ours, unmoved by a pause between the two readings. */
static uint64_t clock_shift(void)
{
    int64_t most = INT64_MIN;

    for (int i = 0; i < 5; i++) {
        uint64_t theirs;
        cuptiGetTimestamp(&theirs);
        int64_t shift = (int64_t)(theirs - fake_now_ns());
        most = shift > most ? shift : most;
    }
    static int64_t settled;
    if (llabs(most - settled) > 1000000)
        settled = most;
    return settled;
}

/* One more than the correlation of the earliest call with work that has not ended. */
static uint32_t first_running_at(uint64_t now_ns)
{
    uint32_t first = UINT32_MAX;

    for (const struct buffer *buffer = buffers; buffer; buffer = buffer->next)
        for (size_t i = 0; i < buffer->count; i++)
            if (buffer->work[i].end_ns > now_ns && buffer->work[i].correlation < first)
                first = buffer->work[i].correlation + 1;
    return first;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    pthread_mutex_lock(&lock);
    uint64_t shift = clock_shift(), now_ns = fake_now_ns();
    uint32_t first_running = flags ? UINT32_MAX : first_running_at(now_ns);
    for (struct buffer **link = &buffers, *buffer; (buffer = *link);) {
        bool is_complete = true;
        for (size_t i = 0; i < buffer->count; i++) {
            const struct fake_work *work = &buffer->work[i];
            bool has_ended = work->end_ns <= now_ns && work->correlation < first_running;
            is_complete &= has_ended;
            if (has_ended || flags)
                write_record(&buffer->records[i], work, work->correlation, has_ended, shift);
        }
        buffer->is_open = false;
        if (!is_complete && !(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        take_back(NULL, 0, (uint8_t *)buffer->records, 0, buffer->count * sizeof(union record));
        free(buffer->work);
        free(buffer);
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : buffer;
    if (next + sizeof(union record) > buffer + used || !((CUpti_Activity *)next)->kind)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *user)
{
    if (subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    const char *period = getenv("FAKE_CUPTI_DROP");
    drop_period = period ? strtoul(period, NULL, 10) : 0;
    subscriber = callback;
    fake_tool = (struct fake_tool){on_call, getenv("FAKE_CUPTI_MUTE") ? NULL : on_work, on_return};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    if (id >= sizeof callback_names / sizeof *callback_names)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = callback_names[id];
    return CUPTI_SUCCESS;
}

/* clang-format off */
#define OK return CUPTI_SUCCESS
CUptiResult cuptiGetVersion(uint32_t *version) { *version = CUPTI_API_VERSION; OK; }
CUptiResult cuptiGetLastError(void) { OK; }
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{ *count = atomic_exchange(&dropped, 0); OK; }
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) { subscriber = NULL; callbacks_are_on = false; OK; }
CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) { callbacks_are_on = on; OK; }
CUptiResult cuptiEnableDomain(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain)
{ domain_is_on = on; OK; }
CUptiResult cuptiFinalize(void)
{ subscriber = NULL; fake_tool = (struct fake_tool){0};
  unsigned before = fake_captures_begun;
  if (getenv("FAKE_CUPTI_TELL")) {
      usleep(50000);
      fputs(fake_captures_begun == before ? "detached\n" : "detached beside a capture\n", stderr); }
  OK; }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { enabled[kind] = true; OK; }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { enabled[kind] = false; OK; }
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) { read_clock = clock; OK; }
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{ lend = request; take_back = complete; OK; }
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute which, size_t *size, void *value)
{ buffers_come_zeroed = *(uint8_t *)value; OK; }
/* clang-format on */

/* NOLINTEND(misc-unused-parameters) */
