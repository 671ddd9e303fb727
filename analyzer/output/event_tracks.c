#include "analyzer/output/event_tracks.h"

#include "preload/trace/facts.h"
#include "preload/trace/limits.h"

#include <stdlib.h>

/* A GPU runs at most 128 kernels at once. Past this, the last track takes what is left. */
#define MAX_SIDE_BY_SIDE 256

struct row {
    struct event_track track;
    int64_t busy_until_ns;
};

struct rows {
    LIST(struct row) list;
};

struct event_tracks {
    struct event_file *events;
    const struct survey *survey;
    char *prefix;
    unsigned host_group, device_groups[TRACE_MAX_DEVICES];
    struct trace_catalog *ids; /* of lanes that hold a device, a number and, as flags, a kind */
    LIST(struct rows) rows;    /* by those ids */
};

struct event_tracks *event_tracks_new(struct event_file *events, const struct survey *survey,
                                      const char *process)
{
    struct event_tracks *tracks = xcalloc(1, sizeof *tracks);

    tracks->events = events;
    tracks->survey = survey;
    tracks->prefix = process ? xasprintf("%s: ", process) : xstrdup("");
    tracks->ids = input_catalog_new();
    return tracks;
}

void event_tracks_free(struct event_tracks *tracks)
{
    for (size_t i = 0; i < tracks->rows.count; i++)
        free(tracks->rows.items[i].list.items);
    free(tracks->rows.items);
    trace_catalog_free(tracks->ids);
    free(tracks->prefix);
    free(tracks);
}

static char *group_name(const struct event_tracks *tracks, uint32_t device)
{
    if (device == TRACKS_HOST)
        return xasprintf("%sHost", tracks->prefix);

    const char *name = survey_fact(tracks->survey, device, FACT_NAME);
    return name ? xasprintf("%sDevice %u, %s", tracks->prefix, device, name)
                : xasprintf("%sDevice %u", tracks->prefix, device);
}

unsigned event_tracks_group(struct event_tracks *tracks, uint32_t device)
{
    unsigned *group =
        device < TRACE_MAX_DEVICES ? &tracks->device_groups[device] : &tracks->host_group;

    if (!*group) {
        char *name = group_name(tracks, device);
        *group = event_file_add_group(tracks->events, name);
        free(name);
    }
    return *group;
}

uint32_t event_tracks_find(struct event_tracks *tracks, enum track_kind kind, uint32_t device,
                           uint32_t number)
{
    struct trace_lane key = {.device = device, .stream = number, .flags = kind};
    uint32_t id = trace_catalog_add_lane(tracks->ids, &key);

    if (id == TRACE_NO_ID)
        out_of_memory();
    if (id == tracks->rows.count)
        *LIST_ADD(&tracks->rows) = (struct rows){0};
    return id;
}

static struct event_track add_track(struct event_tracks *tracks, uint32_t id, bool is_first)
{
    const struct trace_lane *key = &trace_catalog_lanes(tracks->ids)[id];
    const char *remark = key->flags == TRACK_UNTIMED      ? " (not timed)"
                         : key->flags == TRACK_ACTIVITIES ? " (activities)"
                         : is_first                       ? ""
                                                          : " (overlap)";
    char *name = key->flags == TRACK_LOSSES ? xstrdup("Lost launches")
                 : key->flags == TRACK_ARGUMENTS
                     ? xstrdup("Arguments")
                     : xasprintf("%s %u%s", key->device == TRACKS_HOST ? "Thread" : "Stream",
                                 key->stream, remark);

    struct event_track track =
        event_file_add_track(tracks->events, event_tracks_group(tracks, key->device), name);
    free(name);
    return track;
}

struct event_track event_tracks_place(struct event_tracks *tracks, uint32_t found, int64_t ns,
                                      int64_t duration_ns)
{
    struct rows *rows = &tracks->rows.items[found];
    size_t i = 0;

    while (i < rows->list.count && i < MAX_SIDE_BY_SIDE - 1 &&
           rows->list.items[i].busy_until_ns > ns)
        i++;
    if (i == rows->list.count)
        *LIST_ADD(&rows->list) = (struct row){add_track(tracks, found, i == 0), INT64_MIN};
    if (duration_ns != TRACE_UNKNOWN)
        rows->list.items[i].busy_until_ns = ns + duration_ns;
    return rows->list.items[i].track;
}
