/* The events of a trace-event file, one a line. */
#ifndef KWATCH_OUTPUT_EVENT_FILE_H
#define KWATCH_OUTPUT_EVENT_FILE_H

#include "analyzer/base/json.h"

/* Room for a number, with its sign and point. */
#define EVENT_FILE_NUMBER_BYTES 24

struct event_file {
    FILE *file;
    int64_t zero_ns;  /* the moment, on the clock of the recording at hand, that is shown as 0 */
    unsigned last_id; /* of groups and tracks */
    bool has_events;
};

/* The format calls a group of tracks a process, and a track a thread. */
struct event_track {
    unsigned group, id;
};

void event_file_start(struct event_file *events, FILE *file);
void event_file_end(struct event_file *events);

unsigned event_file_add_group(struct event_file *events, const char *name);
struct event_track event_file_add_track(struct event_file *events, unsigned group,
                                        const char *name);

/* Starts an event, an instant if the duration is TRACE_UNKNOWN, and leaves its arguments open. */
struct json *event_file_begin_event(struct event_file *events, struct event_track track,
                                    const char *category, const char *name, int64_t ns,
                                    int64_t duration_ns);
void event_file_end_event(struct json *json);

/* Does nothing for a value that is not finite. */
void event_file_count(struct event_file *events, unsigned group, const char *name, int64_t ns,
                      double value);

/* For events by the million: writes where and when, and leaves the rest to the caller. */
void event_file_begin_bare_event(struct event_file *events, struct event_track track, int64_t ns,
                                 int64_t duration_ns);

/* Spells nanoseconds as microseconds, exactly. Returns the end of the text. */
char *event_file_spell_us(char *text, int64_t ns);

#endif
