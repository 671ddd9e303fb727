#include "preload/arguments/arguments.h"

#include "preload/arguments/history.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/threads.h"

#include <string.h>

/* One launch in so many is sampled, at random so that no place in a loop is favoured. */
#define MEAN_STRIDE 32
/* So is the first of a kernel's launches after this long, or long kernels would take minutes. */
#define LONGEST_UNSAMPLED_NS (100 * MILLISECOND_NS)
/* Holds the samples of many rounds of the writer. One that finds no room is left out. */
#define TRAY_BYTES 65536

struct tray {
    size_t used;
    alignas(struct argument_sample) unsigned char bytes[TRAY_BYTES];
};

/* Hooks fill one tray while the writer reads the other. Nobody waits for the lock. */
static struct {
    atomic_flag lock;
    unsigned filling;
    struct tray trays[2];
} samples;

static THREAD_LOCAL struct {
    uint32_t launches_to_skip, random;
} local;

bool arguments_are_due(const struct call *call)
{
    _Atomic int64_t *due_ns = &call->kernel->next_arguments_ns;

    if (local.launches_to_skip-- &&
        call->call_ns < atomic_load_explicit(due_ns, memory_order_relaxed))
        return false;
    atomic_store_explicit(due_ns, call->call_ns + LONGEST_UNSAMPLED_NS, memory_order_relaxed);
    local.random = local.random * 1664525 + 1013904223;
    local.launches_to_skip = (local.random >> 16) % (2 * MEAN_STRIDE - 1);
    return true;
}

static size_t size_of_sample(size_t word_count)
{
    size_t bytes = offsetof(struct argument_sample, words) + word_count * sizeof(uint32_t);
    return (bytes + alignof(struct argument_sample) - 1) & -alignof(struct argument_sample);
}

static size_t words_in(size_t bytes)
{
    return (bytes + sizeof(uint32_t) - 1) / sizeof(uint32_t);
}

/* Each argument begins a word, and its last word is filled up with zeros. */
static void copy_list(struct argument_sample *sample, struct argument_list list)
{
    size_t end = 0;

    for (uint32_t i = 0; i < list.count; i++) {
        size_t first = end;
        sample->ends[i] = end += words_in(list.sizes[i]);
        if (end > first) {
            sample->words[end - 1] = 0;
            memcpy(&sample->words[first], list.values[i], list.sizes[i]);
        }
    }
}

void arguments_sample(const struct call *call, const uint32_t grid[3], struct argument_list list)
{
    size_t word_count = 0;

    for (uint32_t i = 0; i < list.count; i++)
        word_count += words_in(list.sizes[i]);
    if (!word_count || word_count > words_in(MAX_ARGUMENT_BYTES) ||
        atomic_flag_test_and_set(&samples.lock))
        return;

    struct tray *tray = &samples.trays[samples.filling];
    if (tray->used + size_of_sample(word_count) <= TRAY_BYTES) {
        struct argument_sample *sample = (void *)(tray->bytes + tray->used);
        sample->kernel = call->kernel;
        sample->blocks = (uint64_t)grid[0] * grid[1] * grid[2];
        sample->call_ns = call->call_ns;
        sample->count = list.count;
        sample->word_count = word_count;
        copy_list(sample, list);
        tray->used += size_of_sample(word_count);
    }
    atomic_flag_clear(&samples.lock);
}

void arguments_drain(void)
{
    if (atomic_flag_test_and_set(&samples.lock))
        return;
    struct tray *tray = &samples.trays[samples.filling];
    samples.filling ^= 1;
    atomic_flag_clear(&samples.lock);

    for (size_t at = 0; at < tray->used;) {
        const struct argument_sample *sample = (const void *)(tray->bytes + at);
        history_add(sample);
        at += size_of_sample(sample->word_count);
    }
    tray->used = 0;
}

void arguments_collect(bool is_last)
{
    history_summarize(is_last);
}

void arguments_after_fork(void)
{
    samples.trays[0].used = samples.trays[1].used = 0;
    atomic_flag_clear(&samples.lock);
    history_after_fork();
}
