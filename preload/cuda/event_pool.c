#include "preload/cuda/event_pool.h"

#include <errno.h>
#include <stdlib.h>

/* Covers the driver's own queue and 50 ms of launches at the highest rate. */
#define MOST_PAIRS 16384

/* The idle pairs are a ring: the writer adds at the tail, and any thread takes from the head. */
struct event_pool {
    struct event_clock clock;
    _Atomic uint32_t pair_count;
    _Atomic uint64_t head, tail;
    _Atomic(struct event_pair *) idle[MOST_PAIRS];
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
    struct event_pool *fresh = calloc(1, sizeof *fresh), *none = NULL;
    if (fresh && !(event_clock_start(&fresh->clock) &&
                   atomic_compare_exchange_strong(&context->events, &none, fresh))) {
        event_clock_stop(&fresh->clock);
        free(fresh);
    }
    leave(&mode);
}

static struct event_pair *pair_new(struct context *context, struct event_pool *pool)
{
    struct event_pair *pair = ++pool->pair_count <= MOST_PAIRS ? calloc(1, sizeof *pair) : NULL;
    if (pair && CU(cuEventCreate)(&pair->start, CU_EVENT_DEFAULT) == CUDA_SUCCESS &&
        CU(cuEventCreate)(&pair->end, CU_EVENT_DEFAULT) == CUDA_SUCCESS)
        return pair;
    event_pair_destroy(context, pair);
    return NULL;
}

static struct event_pair *take_idle(struct event_pool *pool)
{
    for (uint64_t head = pool->head; head < pool->tail;) {
        struct event_pair *pair = pool->idle[head % MOST_PAIRS];
        if (atomic_compare_exchange_weak(&pool->head, &head, head + 1))
            return pair;
    }
    return NULL;
}

struct event_pair *event_pair_take(struct context *context)
{
    struct event_pool *pool = context->events;
    struct event_pair *pair = pool ? take_idle(pool) : NULL;
    if (pair || !pool)
        return pair;

    int saved_errno = errno;
    CUstreamCaptureMode mode;
    if (enter(context, &mode)) {
        pair = pair_new(context, pool);
        leave(&mode);
    }
    errno = saved_errno;
    return pair;
}

void event_pair_destroy(struct context *context, struct event_pair *pair)
{
    struct event_pool *pool = context->events;

    pool->pair_count--;
    if (pair && pair->start)
        CU(cuEventDestroy_v2)(pair->start);
    if (pair && pair->end)
        CU(cuEventDestroy_v2)(pair->end);
    free(pair);
}

void event_pair_return(struct context *context, struct event_pair *pair)
{
    struct event_pool *pool = context->events;
    if (!pool) {
        free(pair);
        return;
    }
    uint64_t tail = atomic_load_explicit(&pool->tail, memory_order_relaxed);
    atomic_store_explicit(&pool->idle[tail % MOST_PAIRS], pair, memory_order_relaxed);
    atomic_store_explicit(&pool->tail, tail + 1, memory_order_release);
}

struct event_clock *event_pool_clock(struct context *context)
{
    struct event_pool *pool = context->events;
    return &pool->clock;
}

void event_pool_free(struct event_pool *pool)
{
    for (struct event_pair *pair; pool && (pair = take_idle(pool));)
        free(pair);
    free(pool);
}
