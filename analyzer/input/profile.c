#include "analyzer/input/profile.h"

#include "analyzer/base/units.h"
#include "preload/trace/limits.h"

#include <stdlib.h>
#include <string.h>

/* A launch call usually returns within 10 us. A copy may well block. */
#define SLOW_CALL_NS 100000

struct work {
    int64_t correlation, start_ns, duration_ns;
    uint32_t shape; /* in the profile's own catalog */
    uint32_t stream, device, flags;
};

struct call {
    int64_t correlation, time_ns;
    uint32_t thread, process, stack;
    uint32_t geometry : 31; /* a shape of the profile's own catalog; shape 0 is all zeros */
    uint32_t is_graph : 1;
};

struct async_copy {
    int64_t correlation;
    struct activity event;
};

struct profile {
    struct importer *importer;
    struct trace_catalog *shapes;
    LIST(struct work) works;
    LIST(struct call) calls;
    size_t last_call; /* that was looked up: work mostly runs in the order of its calls */
    LIST(struct async_copy) async_copies;
    struct host host;
    LIST(bool) has_call_site; /* by a kernel's name */
    bool has_kernels;         /* or graphs */
    uint64_t launch_calls;
    bool has_device[TRACE_MAX_DEVICES];
};

static uint32_t add_shape(struct profile *profile, const struct trace_shape *shape)
{
    return importer_checked_id(profile->importer, trace_catalog_add_shape(profile->shapes, shape),
                               "kernels");
}

struct profile *profile_new(struct importer *importer)
{
    struct profile *profile = xcalloc(1, sizeof *profile);

    profile->importer = importer;
    profile->host = host_new(importer);
    profile->shapes = input_catalog_new();
    add_shape(profile, &(struct trace_shape){0});
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    trace_catalog_free(profile->shapes);
    free(profile->works.items);
    free(profile->calls.items);
    free(profile->async_copies.items);
    free(profile->has_call_site.items);
    host_free(&profile->host);
    free(profile);
}

struct host *profile_host(struct profile *profile)
{
    return &profile->host;
}

void profile_add_work(struct profile *profile, const struct profile_work *work,
                      const struct trace_shape *shape)
{
    /* CUPTI leaves both timestamps zero when it could not take them. */
    bool is_timed = importer_is_time(work->start_ns) && work->duration_ns >= 0 &&
                    work->duration_ns <= TRACE_MAX_DURATION_NS &&
                    (work->start_ns || work->duration_ns);

    profile->has_kernels |= shape->kind <= TRACE_GRAPH;
    if (work->device < TRACE_MAX_DEVICES)
        profile->has_device[work->device] = true;
    *LIST_ADD(&profile->works) = (struct work){
        .correlation = work->correlation,
        .start_ns = work->start_ns,
        .duration_ns = is_timed ? work->duration_ns : TRACE_UNKNOWN,
        .shape = add_shape(profile, shape),
        .stream = work->stream,
        .device = work->device,
        .flags = work->flags,
    };
}

void profile_drop_work(struct profile *profile)
{
    profile->works.count = 0;
    profile->has_kernels = false;
}

bool profile_has_kernels(const struct profile *profile)
{
    return profile->has_kernels;
}

static void add_activity(struct profile *profile, const struct profile_call *call)
{
    const struct function *function = &call->function;
    struct activity event = {
        .when = call->when,
        .process = call->process,
        .name = importer_string(profile->importer, function->name, function->length),
        .stack = call->stack,
        .kind = function->activity,
    };

    if (function->is_async)
        *LIST_ADD(&profile->async_copies) = (struct async_copy){call->correlation, event};
    else
        activities_add(&profile->host.activities, &event);
}

void profile_add_call(struct profile *profile, const struct profile_call *call,
                      const struct trace_shape *geometry)
{
    enum function_work queues = call->function.queues;
    struct thread_interval when = call->when;
    int64_t duration_ns = importer_time_between(when.start_ns, when.end_ns);

    if (call->function.activity != NO_ACTIVITY)
        add_activity(profile, call);
    if (queues == QUEUES_NOTHING || call->correlation == PROFILE_NO_CORRELATION ||
        !importer_is_time(when.start_ns))
        return;
    activities_note_launch(&profile->host.activities, call->process, when);
    profile->launch_calls += queues != QUEUES_TRANSFER;
    if (queues != QUEUES_TRANSFER && duration_ns >= SLOW_CALL_NS)
        importer_span(profile->importer, TRACE_SPAN_SLOW_CALL, when.start_ns, duration_ns,
                      when.thread);
    *LIST_ADD(&profile->calls) = (struct call){
        .correlation = call->correlation,
        .time_ns = when.start_ns,
        .thread = when.thread,
        .process = call->process,
        .geometry = geometry ? add_shape(profile, geometry) : 0,
        .stack = call->stack,
        .is_graph = queues == QUEUES_GRAPH,
    };
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;

    return a->correlation != b->correlation ? compare(a->correlation, b->correlation)
                                            : compare(a->time_ns, b->time_ns);
}

static int compare_works(const void *left, const void *right)
{
    const struct work *a = left, *b = right;

    return a->start_ns != b->start_ns ? compare(a->start_ns, b->start_ns)
                                      : compare(a->correlation, b->correlation);
}

/* A runtime call and the driver call inside it share a correlation. This finds the outer one. */
static const struct call *call_of(struct profile *profile, const struct work *work)
{
    static const struct call unknown = {.time_ns = TRACE_UNKNOWN};
    const struct call *calls = profile->calls.items;
    size_t low = 0, high = profile->calls.count, next = profile->last_call + 1;

    if (next < high && calls[next].correlation == work->correlation &&
        calls[next - 1].correlation < work->correlation)
        low = high = next;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (calls[middle].correlation < work->correlation)
            low = middle + 1;
        else
            high = middle;
    }
    profile->last_call = low;
    if (low < profile->calls.count && calls[low].correlation == work->correlation)
        return &calls[low];
    return &unknown;
}

static int compare_correlations(const void *left, const void *right)
{
    return compare(*(const int64_t *)left, *(const int64_t *)right);
}

/* The driver copies pageable memory through a buffer of its own, and its caller waits for that. */
static void add_pageable_copies(struct profile *profile)
{
    LIST(int64_t) pageable = {0};

    for (size_t i = 0; i < profile->works.count; i++)
        if (profile->works.items[i].flags & TRACE_LANE_PAGEABLE)
            *LIST_ADD(&pageable) = profile->works.items[i].correlation;
    LIST_SORT(&pageable, compare_correlations);
    for (size_t i = 0; pageable.count && i < profile->async_copies.count; i++) {
        const struct async_copy *copy = &profile->async_copies.items[i];

        if (copy->correlation != PROFILE_NO_CORRELATION &&
            bsearch(&copy->correlation, pageable.items, pageable.count, sizeof *pageable.items,
                    compare_correlations))
            activities_add(&profile->host.activities, &copy->event);
    }
    free(pageable.items);
}

static void sort(struct profile *profile)
{
    LIST_SORT(&profile->calls, compare_calls);
    for (size_t i = 0; i < profile->works.count; i++) {
        struct work *work = &profile->works.items[i];

        if (work->duration_ns == TRACE_UNKNOWN)
            work->start_ns = call_of(profile, work)->time_ns;
    }
    LIST_SORT(&profile->works, compare_works);
}

static void add_call_site(struct profile *profile, const struct call *call, uint32_t kernel)
{
    while (profile->has_call_site.count <= kernel)
        *LIST_ADD(&profile->has_call_site) = false;
    if (!profile->has_call_site.items[kernel])
        profile->has_call_site.items[kernel] = host_write_call_site(
            &profile->host, call->stack,
            (struct trace_stack_frame){
                .call_ns = call->time_ns, .thread = call->thread, .kernel = kernel});
}

static void add_launch(struct profile *profile, const struct work *work, enum trace_timer timer)
{
    const struct call *call = call_of(profile, work);
    const struct trace_shape *shapes = trace_catalog_shapes(profile->shapes);
    struct trace_shape shape = shapes[work->shape];
    bool is_timed = work->duration_ns != TRACE_UNKNOWN;
    bool is_node = call->is_graph && shape.kind != TRACE_GRAPH;
    struct trace_lane lane = {
        .device = work->device,
        .stream = work->stream,
        .thread = call->thread,
        .range = host_step_at(&profile->host, call->process, call->time_ns),
        .timer = is_timed ? timer : TRACE_UNTIMED_FAILED,
        .flags = work->flags | (is_node ? TRACE_LANE_IN_GRAPH : 0),
    };

    if (call->geometry && shape.kind == TRACE_KERNEL && !shape.grid[0]) {
        memcpy(shape.grid, shapes[call->geometry].grid, sizeof shape.grid);
        memcpy(shape.block, shapes[call->geometry].block, sizeof shape.block);
        shape.shared_bytes = shapes[call->geometry].shared_bytes;
    }
    if (shape.kind == TRACE_KERNEL && call->time_ns != TRACE_UNKNOWN)
        add_call_site(profile, call, shape.name);

    struct trace_launch launch = {
        .call_ns = call->time_ns,
        .start_ns = is_timed ? work->start_ns : TRACE_UNKNOWN,
        .duration_ns = work->duration_ns,
        .shape = importer_shape(profile->importer, &shape),
        .lane = importer_lane(profile->importer, &lane),
    };
    IMPORTER_ADD(profile->importer, launches, &launch);
}

static void drop_facts_of_idle_devices(struct profile *profile)
{
    struct trace_batch *batch = &profile->importer->batch;
    size_t kept = 0;

    for (size_t i = 0; i < batch->facts.count; i++) {
        int64_t device = batch->facts.rows[i].device;

        if (device == TRACE_WHOLE_RUN || profile->has_device[device])
            batch->facts.rows[kept++] = batch->facts.rows[i];
    }
    batch->facts.count = kept;
}

void profile_finish(struct profile *profile, enum trace_timer timer)
{
    struct importer *importer = profile->importer;

    if (profile->launch_calls && !profile->has_kernels)
        importer_fail(
            importer,
            "has %s launch call%s, but no kernel's times. A profiler leaves them out when "
            "it gathers counters, is older than the driver or the GPU, or is killed: "
            "profile again, or record with `kwatch run -- PROGRAM`",
            format_count(profile->launch_calls).text, plural(profile->launch_calls));
    if (importer->failed)
        return;
    drop_facts_of_idle_devices(profile);
    sort(profile);
    add_pageable_copies(profile);
    host_settle(&profile->host);
    for (size_t i = 0; i < profile->works.count && !importer->failed; i++) {
        add_launch(profile, &profile->works.items[i], timer);
        if (importer->batch.launches.count == IMPORTER_BATCH_LAUNCHES)
            host_flush(&profile->host, profile->works.items[i].start_ns);
    }
    host_flush(&profile->host, INT64_MAX);
}
