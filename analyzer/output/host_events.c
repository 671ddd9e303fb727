#include "analyzer/output/host_events.h"

#include "analyzer/base/names.h"
#include "analyzer/symbols/blame.h"

#include <stdlib.h>

static const char *const span_names[TRACE_SPAN_KIND_COUNT] = {
    [TRACE_SPAN_JIT] = "JIT compilation",        [TRACE_SPAN_LOADING] = "Module loading",
    [TRACE_SPAN_SLOW_CALL] = "Slow launch call", [TRACE_SPAN_RECORDER] = "kwatch",
    [TRACE_SPAN_TIMER_CHANGE] = "Timer change",  [TRACE_SPAN_STILL_RUNNING] = "Still running",
};

static const char *const activity_names[TRACE_ACTIVITY_KIND_COUNT] = {
    [TRACE_ACTIVITY_SYNC] = "Synchronization",    [TRACE_ACTIVITY_COPY] = "Blocking copy",
    [TRACE_ACTIVITY_ALLOCATION] = "Allocation",   [TRACE_ACTIVITY_COMPILE] = "Compiling or loading",
    [TRACE_ACTIVITY_RUNNING] = "Computing",       [TRACE_ACTIVITY_SLEEPING] = "Sleeping",
    [TRACE_ACTIVITY_GIL] = "Waiting for the GIL", [TRACE_ACTIVITY_GC] = "Garbage collection",
    [TRACE_ACTIVITY_INPUT] = "Waiting for input",
};

struct host_events {
    struct event_file *events;
    struct event_tracks *tracks;
    const struct survey *survey;
    struct blame *blame;
    struct trace_catalog *lines; /* its strings are the hashes of blamed lines */
    LIST(char *) call_sites;     /* by those, from 1 */
};

struct host_events *host_events_new(struct event_file *events, struct event_tracks *tracks,
                                    const struct survey *survey)
{
    struct host_events *host = xcalloc(1, sizeof *host);

    *host = (struct host_events){events, tracks, survey, .blame = blame_new(survey->catalog),
                                 .lines = input_catalog_new()};
    return host;
}

void host_events_free(struct host_events *host)
{
    for (size_t i = 0; i < host->call_sites.count; i++)
        free(host->call_sites.items[i]);
    free(host->call_sites.items);
    trace_catalog_free(host->lines);
    blame_free(host->blame);
    free(host);
}

static struct json *begin_on_host(struct host_events *host, enum track_kind kind, uint32_t number,
                                  const char *name, int64_t ns, int64_t duration_ns)
{
    uint32_t found = event_tracks_find(host->tracks, kind, TRACKS_HOST, number);
    struct event_track track = event_tracks_place(host->tracks, found, ns, duration_ns);

    return event_file_begin_event(host->events, track, "host", name, ns, duration_ns);
}

static void add_span(struct host_events *host, const struct trace_span *span)
{
    struct json *json = begin_on_host(host, TRACK_THREAD, span->thread, span_names[span->kind],
                                      span->time_ns, span->duration_ns);

    if (span->text)
        json_string(json, "about", trace_catalog_string(host->survey->catalog, span->text));
    event_file_end_event(json);
}

/* NULL if there is no stack, or that names no line. */
static const char *call_site_of(struct host_events *host, const struct blamed *stack)
{
    if (!stack || !stack->line)
        return NULL;

    uint32_t id =
        trace_catalog_add_string(host->lines, (const char *)&stack->line, sizeof stack->line);
    if (id == TRACE_NO_ID)
        return NULL;
    if (id > host->call_sites.count) {
        struct saved_stack *saved = blame_save(host->blame, stack);

        *LIST_ADD(&host->call_sites) = saved_stack_describe(saved);
        free(saved);
    }
    return host->call_sites.items[id - 1];
}

static void add_activity(struct host_events *host, const struct trace_activity *activity)
{
    const struct blamed *stack = blame_find(host->blame, activity->stack_ns, activity->thread);
    const char *function = trace_catalog_string(host->survey->catalog, activity->name);
    const char *kind = activity_names[activity->kind], *call_site = call_site_of(host, stack);
    bool is_call = activity->kind < TRACE_ACTIVITY_RUNNING;
    struct json *json = begin_on_host(host, TRACK_ACTIVITIES, activity->thread,
                                      is_call && *function ? function : kind, activity->time_ns,
                                      activity->duration_ns);

    json_string(json, "kind", kind);
    if (!is_call && *function)
        json_string(json, "system call", function);
    if (activity->count)
        json_integer(json, is_call ? "calls" : "samples", activity->count);
    json_integer(json, "busy_ns", activity->busy_ns);
    if (stack && stack->tool)
        json_string(json, "within", stack->tool->name);
    if (call_site)
        json_string(json, "call site", call_site);
    event_file_end_event(json);
}

static void add_changed_arguments(struct host_events *host, const struct trace_arguments *change)
{
    struct json *json = begin_on_host(host, TRACK_ARGUMENTS, 0, "Arguments changed",
                                      change->time_ns, change->duration_ns);
    char *kernel = name_demangle(trace_catalog_string(host->survey->catalog, change->kernel));

    json_string(json, "kernel", kernel);
    json_begin_array(json, "arguments");
    for (int i = 0; i < TRACE_MAX_ARGUMENTS; i++)
        if ((uint64_t)(change->numbers | change->addresses) >> i & 1)
            json_integer(json, NULL, i + 1);
    json_end_array(json);
    event_file_end_event(json);
    free(kernel);
}

static void add_failure(struct host_events *host, const struct trace_failure *failure)
{
    const struct trace_catalog *catalog = host->survey->catalog;
    const char *call_site =
        call_site_of(host, blame_find(host->blame, failure->stack_ns, failure->thread));
    char *kernel = name_demangle(trace_catalog_string(catalog, failure->kernel));
    struct json *json = begin_on_host(host, TRACK_THREAD, failure->thread, "Failed launches",
                                      failure->time_ns, failure->duration_ns);

    json_string(json, "kernel", kernel);
    json_string(json, "error", trace_catalog_string(catalog, failure->error));
    json_integer(json, "launches", failure->count);
    if (call_site)
        json_string(json, "call site", call_site);
    event_file_end_event(json);
    free(kernel);
}

static void add_loss(struct host_events *host, const struct trace_loss *loss)
{
    int64_t from_ns = loss->from_ns != TRACE_UNKNOWN ? loss->from_ns : host->survey->last_ns;
    int64_t length_ns = loss->until_ns > from_ns ? loss->until_ns - from_ns : TRACE_UNKNOWN;
    const char *name = loss->reason == TRACE_LOSS_DAMAGE ? "Damage to the trace" : "Not recorded";
    struct json *json = begin_on_host(host, TRACK_LOSSES, 0, name, from_ns, length_ns);

    json_integer(json, "launches", loss->launches);
    event_file_end_event(json);
}

void host_events_add(struct host_events *host, const struct trace_batch *batch)
{
    for (size_t i = 0; i < batch->spans.count; i++)
        if (batch->spans.rows[i].time_ns != TRACE_UNKNOWN)
            add_span(host, &batch->spans.rows[i]);
    blame_read(host->blame, batch);
    for (size_t i = 0; i < batch->activities.count; i++)
        if (batch->activities.rows[i].time_ns != TRACE_UNKNOWN)
            add_activity(host, &batch->activities.rows[i]);
    for (size_t i = 0; i < batch->arguments.count; i++)
        if (batch->arguments.rows[i].kind == TRACE_ARGUMENTS_CHANGED &&
            batch->arguments.rows[i].time_ns != TRACE_UNKNOWN)
            add_changed_arguments(host, &batch->arguments.rows[i]);
    for (size_t i = 0; i < batch->failures.count; i++)
        if (batch->failures.rows[i].time_ns != TRACE_UNKNOWN)
            add_failure(host, &batch->failures.rows[i]);
    for (size_t i = 0; i < batch->losses.count; i++)
        add_loss(host, &batch->losses.rows[i]);
}
