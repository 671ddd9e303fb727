/* The tracks of one process, each made when it is first needed: a group for each device with its
 * streams, and one for the host with its threads. */
#ifndef KWATCH_OUTPUT_EVENT_TRACKS_H
#define KWATCH_OUTPUT_EVENT_TRACKS_H

#include "analyzer/output/event_file.h"
#include "analyzer/output/survey.h"

enum track_kind {
    TRACK_STREAM,
    TRACK_UNTIMED, /* a stream's launches that have no duration */
    TRACK_THREAD,
    TRACK_ACTIVITIES, /* of a thread */
    TRACK_ARGUMENTS,
    TRACK_LOSSES,
};

/* As a device: the host. */
#define TRACKS_HOST UINT32_MAX

struct event_tracks;

/* Groups are named after `process`, as "rank 3", unless that is NULL. */
struct event_tracks *event_tracks_new(struct event_file *events, const struct survey *survey,
                                      const char *process);
void event_tracks_free(struct event_tracks *tracks);

unsigned event_tracks_group(struct event_tracks *tracks, uint32_t device);

/* Finds a stream or a thread by its number, for event_tracks_place(). */
uint32_t event_tracks_find(struct event_tracks *tracks, enum track_kind kind, uint32_t device,
                           uint32_t number);

/* Perfetto drops a slice that overlaps another on its track, so these get tracks side by side. */
struct event_track event_tracks_place(struct event_tracks *tracks, uint32_t found, int64_t ns,
                                      int64_t duration_ns);

#endif
