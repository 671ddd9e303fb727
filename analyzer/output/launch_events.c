#include "analyzer/output/launch_events.h"

#include "analyzer/base/kernel_names.h"

#include <stdlib.h>
#include <string.h>

/* Categories and arguments are named as in PyTorch's profiles, which scripts already read. */
static const char *const categories[TRACE_KIND_COUNT] = {
    [TRACE_KERNEL] = "kernel",
    [TRACE_GRAPH] = "graph",
    [TRACE_COPY] = "gpu_memcpy",
    [TRACE_FILL] = "gpu_memset",
};

/* Members of a JSON object, without the braces that would close it. */
struct fragment {
    char *text;
    size_t size;
};

struct lane_words {
    struct fragment arguments;
    uint32_t track;
};

struct launch_events {
    struct event_file *events;
    struct event_tracks *tracks;
    const struct trace_catalog *catalog;
    struct kernel_names names;
    LIST(struct fragment) shapes; /* by id, each made at its first launch, as are the lanes */
    LIST(struct lane_words) lanes;
    LIST(bool) is_spelled_out; /* by string id */
    int64_t end_ns;
};

struct launch_events *launch_events_new(struct event_file *events, struct event_tracks *tracks,
                                        const struct trace_catalog *catalog)
{
    struct launch_events *launches = xcalloc(1, sizeof *launches);
    const struct trace_shape *shapes = trace_catalog_shapes(catalog);

    *launches = (struct launch_events){.events = events, .tracks = tracks, .catalog = catalog};
    for (uint32_t i = 0; i < trace_catalog_shape_count(catalog); i++)
        kernel_names_add(&launches->names, trace_catalog_string(catalog, shapes[i].name));
    kernel_names_resolve(&launches->names);
    return launches;
}

void launch_events_free(struct launch_events *launches)
{
    for (size_t i = 0; i < launches->shapes.count; i++)
        free(launches->shapes.items[i].text);
    for (size_t i = 0; i < launches->lanes.count; i++)
        free(launches->lanes.items[i].arguments.text);
    kernel_names_free(&launches->names);
    free(launches->shapes.items);
    free(launches->lanes.items);
    free(launches->is_spelled_out.items);
    free(launches);
}

struct draft {
    FILE *file;
    struct json *json;
};

static struct draft draft_begin(struct fragment *fragment)
{
    FILE *file = open_memstream(&fragment->text, &fragment->size);

    if (!file)
        out_of_memory();
    struct draft draft = {file, json_new(file, JSON_COMPACT)};
    json_begin_object(draft.json, NULL);
    return draft;
}

/* The opening brace becomes a comma, to follow other members. */
static void draft_end(struct draft draft, struct fragment *fragment)
{
    json_free(draft.json);
    if (fclose(draft.file) != 0)
        out_of_memory();
    fragment->text[0] = ',';
}

static void add_size(struct json *json, const char *key, const uint32_t size[3])
{
    if (!size[0])
        return;
    json_begin_array(json, key);
    for (int i = 0; i < 3; i++)
        json_integer(json, NULL, size[i]);
    json_end_array(json);
}

static void add_if_known(struct json *json, const char *key, uint64_t value)
{
    if (value)
        json_integer(json, key, value);
}

/* Leaves "args" open, with at least one member. */
static void word_shape(struct launch_events *launches, const struct trace_shape *shape,
                       struct fragment *fragment)
{
    const char *symbol = trace_catalog_string(launches->catalog, shape->name);
    struct draft draft = draft_begin(fragment);

    json_string(draft.json, "cat", categories[shape->kind]);
    json_string(draft.json, "name", kernel_name_short(&launches->names, symbol));
    json_begin_object(draft.json, "args");
    add_size(draft.json, "grid", shape->grid);
    add_size(draft.json, "block", shape->block);
    add_if_known(draft.json, "registers per thread", shape->code.registers);
    if (shape->kind < TRACE_COPY)
        json_integer(draft.json, "shared memory", shape->shared_bytes);
    else
        json_integer(draft.json, "bytes", shape->bytes);
    draft_end(draft, fragment);
}

static void word_lane(struct launch_events *launches, const struct trace_lane *lane,
                      struct lane_words *words)
{
    enum track_kind kind = lane->timer < TRACE_UNTIMED_BUDGET ? TRACK_STREAM : TRACK_UNTIMED;
    struct draft draft = draft_begin(&words->arguments);

    json_integer(draft.json, "device", lane->device);
    json_integer(draft.json, "stream", lane->stream);
    add_if_known(draft.json, "thread", lane->thread);
    if (lane->range)
        json_string(draft.json, "range", trace_catalog_string(launches->catalog, lane->range));
    draft_end(draft, &words->arguments);
    words->track = event_tracks_find(launches->tracks, kind, lane->device, lane->stream);
}

static void put(const struct launch_events *launches, const struct fragment *fragment)
{
    fwrite_unlocked(fragment->text, 1, fragment->size, launches->events->file);
}

/* Full names run to kilobytes, so only a kernel's first launch has its own. */
static void spell_out(struct launch_events *launches, uint32_t name)
{
    const char *symbol = trace_catalog_string(launches->catalog, name);
    struct fragment fragment;
    struct draft draft = draft_begin(&fragment);

    json_string(draft.json, "full name", kernel_name_full(&launches->names, symbol));
    draft_end(draft, &fragment);
    put(launches, &fragment);
    free(fragment.text);
    launches->is_spelled_out.items[name] = true;
}

void launch_events_add(struct launch_events *launches, const struct trace_launch *launch)
{
    const struct trace_shape *shape = &trace_catalog_shapes(launches->catalog)[launch->shape];

    while (launches->shapes.count <= launch->shape)
        *LIST_ADD(&launches->shapes) = (struct fragment){0};
    while (launches->lanes.count <= launch->lane)
        *LIST_ADD(&launches->lanes) = (struct lane_words){0};
    while (launches->is_spelled_out.count <= shape->name)
        *LIST_ADD(&launches->is_spelled_out) = false;

    struct fragment *shape_words = &launches->shapes.items[launch->shape];
    struct lane_words *lane_words = &launches->lanes.items[launch->lane];
    if (!shape_words->text)
        word_shape(launches, shape, shape_words);
    if (!lane_words->arguments.text)
        word_lane(launches, &trace_catalog_lanes(launches->catalog)[launch->lane], lane_words);

    int64_t ns = survey_place(launch, &launches->end_ns);
    struct event_track track =
        event_tracks_place(launches->tracks, lane_words->track, ns, launch->duration_ns);
    event_file_begin_bare_event(launches->events, track, ns, launch->duration_ns);
    put(launches, shape_words);
    put(launches, &lane_words->arguments);
    if (!launches->is_spelled_out.items[shape->name])
        spell_out(launches, shape->name);

    char text[32 + EVENT_FILE_NUMBER_BYTES], *end = text;
    if (launch->call_ns != TRACE_UNKNOWN && launch->start_ns != TRACE_UNKNOWN)
        end = event_file_spell_us(stpcpy(end, ",\"call to start (us)\":"), ns - launch->call_ns);
    end = stpcpy(end, "}}");
    put(launches, &(struct fragment){text, end - text});
}
