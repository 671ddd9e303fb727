#include "preload/cuda/event_pool.h"

#include "preload/recorder/cache.h"
#include "preload/recorder/free_list.h"

#include <errno.h>
#include <sys/mman.h>

/* Covers the driver's own queue and 50 ms of launches at the highest rate. */
#define MOST_PAIRS 16384

/* What is fetched ahead of each event. */
#define EVENT_BYTES 256

/* Never unmapped, since a launch that is under way points into it. All zeros is an empty pool. */
struct event_pool {
    struct event_clock clock;
    struct free_list idle;
    _Atomic uint32_t links[MOST_PAIRS];
    struct event_pair pairs[MOST_PAIRS]; /* each gets its events when it is first taken */
};

/* Events belong to the context that is current when they are made, which need not be the stream's.
 * Unless the thread is relaxed, our calls could abort a capture on some other stream. */
static bool enter(const struct context *context, CUstreamCaptureMode *mode)
{
    if (CU(cuCtxPushCurrent_v2)(context->handle))
        return false;
    *mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CU(cuThreadExchangeStreamCaptureMode)(mode);
    return true;
}

static void leave(CUstreamCaptureMode *mode)
{
    CU(cuThreadExchangeStreamCaptureMode)(mode);
    CU(cuCtxPopCurrent_v2)(&(CUcontext){0});
}

void event_pool_open(struct context *context)
{
    CUstreamCaptureMode mode;

    if (!enter(context, &mode))
        return;
    struct event_pool *none = NULL;
    struct event_pool *fresh =
        mmap(NULL, sizeof *fresh, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh != MAP_FAILED && !(event_clock_start(&fresh->clock) &&
                                 atomic_compare_exchange_strong(&context->events, &none, fresh))) {
        event_clock_stop(&fresh->clock);
        munmap(fresh, sizeof *fresh);
    }
    leave(&mode);
}

static bool create_once(CUevent *event)
{
    CUevent fresh;

    if (!*event && CU(cuEventCreate)(&fresh, CU_EVENT_DEFAULT) == CUDA_SUCCESS)
        *event = fresh;
    return *event != NULL;
}

__attribute__((cold, noinline)) static bool create_events(const struct context *context,
                                                          struct event_pair *pair)
{
    int saved_errno = errno;
    CUstreamCaptureMode mode;
    bool is_complete = false;

    if (enter(context, &mode)) {
        is_complete = create_once(&pair->start) && create_once(&pair->end);
        leave(&mode);
    }
    errno = saved_errno;
    return is_complete;
}

/* The writer's core was the last to touch the next pair's events, and the driver would wait for
 * them. A handle is their address; if it were not, a prefetch would still do no harm. */
static void prefetch_next(const struct event_pool *pool)
{
    uint32_t number;

    if (!free_list_peek(&pool->idle, &number))
        return;
    prefetch_for_writing(pool->pairs[number].start, EVENT_BYTES);
    prefetch_for_writing(pool->pairs[number].end, EVENT_BYTES);
}

struct event_pair *event_pair_take(struct context *context)
{
    struct event_pool *pool = context->events;
    uint32_t number;

    if (!pool || !free_list_take(&pool->idle, pool->links, MOST_PAIRS, &number))
        return NULL;
    prefetch_next(pool);
    struct event_pair *pair = &pool->pairs[number];
    if (pair->end || create_events(context, pair))
        return pair;
    event_pair_return(context, pair);
    return NULL;
}

void event_pair_return(struct context *context, struct event_pair *pair)
{
    struct event_pool *pool = context->events;

    if (!context->is_dead)
        free_list_return(&pool->idle, pool->links, pair - pool->pairs);
}

struct event_clock *event_pool_clock(struct context *context)
{
    struct event_pool *pool = context->events;
    return &pool->clock;
}

void event_pool_clear(struct context *context)
{
    struct event_pool *pool = context->events;

    if (pool)
        madvise(pool, sizeof *pool, MADV_DONTNEED);
}
