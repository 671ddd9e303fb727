/* Carries calls from each thread of the app to the writer, without locks.
 *
 * A thread's queue is a chain of small chunks from one bounded pool, so that one busy thread can
 * use all of it and a thousand quiet ones take little. */
#ifndef KWATCH_RECORDER_QUEUE_H
#define KWATCH_RECORDER_QUEUE_H

#include "preload/recorder/cache.h"
#include "preload/recorder/recorder.h"

#define CHUNK_ENTRIES 64

struct entry {
    struct call call;
    int64_t delayed_ns; /* when the hook began slow work of its own, or 0 */
    int64_t ended_ns;
};

struct chunk {
    alignas(CACHE_LINE_BYTES) struct entry entries[CHUNK_ENTRIES];
    struct chunk *next;
};

struct queue {
    /* The owning thread's. */
    struct chunk *last;
    uint64_t room_until; /* the count of entries at which `last` is full */
    _Atomic uint64_t committed;
    _Atomic bool is_abandoned;

    /* The writer's. */
    alignas(CACHE_LINE_BYTES) struct chunk *first;
    uint64_t first_until; /* the count of entries at which `first` is used up */
    uint64_t taken;
    uint64_t available;       /* what was committed when this round began */
    _Atomic uint64_t drained; /* `taken`, for the owner to see, as of the last round */
    struct queue *next, *next_busy;
};

/* Makes the pool, forgetting any that a parent process had. */
bool queues_start(void);

/* NULL when the pool is empty. The writer frees a queue once it is abandoned and drained. */
struct queue *queue_new(void);
void queue_abandon(struct queue *queue);

__attribute__((cold, noinline)) bool queue_grow(struct queue *queue);

/* The next entry, or NULL when the pool is empty. The writer sees it after queue_commit(). */
static inline struct entry *queue_reserve(struct queue *queue)
{
    uint64_t count = atomic_load_explicit(&queue->committed, memory_order_relaxed);
    if (count == queue->room_until && !queue_grow(queue))
        return NULL;
    return &queue->last->entries[count % CHUNK_ENTRIES];
}

static inline void queue_commit(struct queue *queue)
{
    uint64_t count = atomic_load_explicit(&queue->committed, memory_order_relaxed);
    atomic_store_explicit(&queue->committed, count + 1, memory_order_release);

    /* The writer's core was the last to touch the next entry. */
    const struct entry *next = &queue->last->entries[count % CHUNK_ENTRIES + 1];
    prefetch_for_writing(next, sizeof *next);
}

/* Counts the launches of a call for which there was no room. */
__attribute__((cold)) void queues_count_overflow(uint32_t launches);

/* For the writer: how many there were since it last asked. */
uint64_t queues_take_overflow(void);

/* For the writer: visits all that is committed, merged by call time. Returns how many. */
size_t queues_drain(void (*visit)(const struct entry *entry));

#endif
