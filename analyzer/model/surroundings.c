#include "analyzer/model/surroundings.h"

#include "analyzer/model/stats.h"
#include "preload/trace/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past these, some tens of MiB each, the less telling half is dropped. */
enum {
    MOST_GPU_SAMPLES = 1 << 20, /* of all devices */
    MOST_HOST_SAMPLES = 1 << 20,
    MOST_SPANS = 1 << 18,
    MOST_LOSSES = 1 << 18,
    MOST_FACTS = 1 << 16,
};

enum {
    MOST_LAUNCHERS = 64
};

#define SORT(list, compare) \
    ((list).count > 1 ? qsort((list).items, (list).count, sizeof *(list).items, compare) : (void)0)

#define KEEP_EVERY_OTHER(list)                       \
    do {                                             \
        (list).count /= 2;                           \
        for (size_t at = 0; at < (list).count; at++) \
            (list).items[at] = (list).items[2 * at]; \
    } while (0)

static void add_gpu_sample(struct run *run, const struct trace_gpu_sample *sample)
{
    struct device *device = run_device(run, sample->device == TRACE_UNKNOWN ? 0 : sample->device);
    if (!device || !trace_is_time(sample->time_ns) ||
        device->samples_seen++ % device->sample_stride)
        return;
    *LIST_ADD(&device->samples) = *sample;
    if (device->samples.count >= MOST_GPU_SAMPLES / run->devices.count) {
        KEEP_EVERY_OTHER(device->samples);
        device->sample_stride *= 2;
    }
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct trace_host_sample *a = left, *b = right;
    return a->thread != b->thread ? (a->thread > b->thread) - (a->thread < b->thread)
                                  : stats_by_leading_key(a, b);
}

static void add_host_sample(struct run *run, const struct trace_host_sample *sample)
{
    if (run->host_samples.count == MOST_HOST_SAMPLES) {
        SORT(run->host_samples, by_thread_and_time);
        KEEP_EVERY_OTHER(run->host_samples); /* they are running totals, so the rest stay true */
    }
    if (trace_is_time(sample->time_ns))
        *LIST_ADD(&run->host_samples) = *sample;
}

/* Slow calls are the only spans that come in numbers; the shortest of them go last. */
static int by_importance(const void *left, const void *right)
{
    const struct trace_span *a = left, *b = right;
    int rarer = (a->kind == TRACE_SPAN_SLOW_CALL) - (b->kind == TRACE_SPAN_SLOW_CALL);
    return rarer ? rarer : stats_by_leading_key(&b->duration_ns, &a->duration_ns);
}

static void add_span(struct run *run, struct trace_span span)
{
    if (run->spans.count == MOST_SPANS) {
        SORT(run->spans, by_importance);
        run->spans.count /= 2;
    }
    if (span.duration_ns < 0 || !trace_is_time(span.duration_ns))
        span.duration_ns = 0;
    if (trace_is_time(span.time_ns))
        *LIST_ADD(&run->spans) = span;
}

/* Past the limit, a hole widens the last one of its reason. */
static void add_loss(struct run *run, const struct trace_loss *loss)
{
    size_t count = run->losses.count;
    for (size_t i = count; count >= MOST_LOSSES && i-- > MOST_LOSSES;) {
        struct trace_loss *last = &run->losses.items[i];
        if (last->reason == loss->reason) {
            last->until_ns = MAX_OF(last->until_ns, loss->until_ns);
            last->launches = MIN_OF(last->launches + MAX_OF(loss->launches, 0), INT64_MAX / 2);
            return;
        }
    }
    if ((uint64_t)loss->reason < TRACE_LOSS_REASON_COUNT)
        *LIST_ADD(&run->losses) = *loss;
}

static void add_fact(struct run *run, const struct trace_fact *fact)
{
    for (size_t i = 0; i < run->facts.count; i++) {
        struct trace_fact *old = &run->facts.items[i];
        if (old->device == fact->device && old->key == fact->key) {
            *old = *fact;
            return;
        }
    }
    if (run->facts.count < MOST_FACTS)
        *LIST_ADD(&run->facts) = *fact;
}

void surroundings_add(struct run *run, const struct trace_batch *batch)
{
    for (size_t i = 0; i < batch->gpu_samples.count; i++)
        add_gpu_sample(run, &batch->gpu_samples.rows[i]);
    for (size_t i = 0; i < batch->host_samples.count; i++)
        add_host_sample(run, &batch->host_samples.rows[i]);
    for (size_t i = 0; i < batch->spans.count; i++)
        add_span(run, batch->spans.rows[i]);
    host_log_add(&run->host_log, batch, run->catalog);
    failures_add(&run->failures, batch, run->catalog);
    argument_log_add(&run->argument_log, batch);
    node_samples_add(&run->node_samples, batch);
    call_sites_add(run->call_sites, batch);
    for (size_t i = 0; i < batch->losses.count; i++)
        add_loss(run, &batch->losses.rows[i]);
    for (size_t i = 0; i < batch->facts.count; i++)
        add_fact(run, &batch->facts.rows[i]);
}

static void list_launchers(struct run *run)
{
    uint32_t lanes = trace_catalog_lane_count(run->catalog);

    for (uint32_t id = 0; id < lanes && run->launchers.count < MOST_LAUNCHERS; id++) {
        const struct trace_lane *lane = run_lane(run, id);
        struct trace_lane key = {
            .device = lane->device, .stream = lane->stream, .thread = lane->thread};
        size_t i = 0;

        while (i < run->launchers.count && memcmp(&run->launchers.items[i], &key, sizeof key) != 0)
            i++;
        if (i == run->launchers.count)
            *LIST_ADD(&run->launchers) = key;
    }
}

void surroundings_end(struct run *run)
{
    for (size_t i = 0; i < run->devices.count; i++)
        SORT(run->devices.items[i].samples, stats_by_leading_key);
    SORT(run->host_samples, by_thread_and_time);
    SORT(run->spans, stats_by_leading_key);
    argument_log_end(&run->argument_log);
    list_launchers(run);
    failures_end(&run->failures, run);
}
