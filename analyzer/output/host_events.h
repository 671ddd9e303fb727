/* The events of a timeline's host: spans, activities, changes of arguments, failures and holes. */
#ifndef KWATCH_OUTPUT_HOST_EVENTS_H
#define KWATCH_OUTPUT_HOST_EVENTS_H

#include "analyzer/output/event_tracks.h"

struct host_events;

struct host_events *host_events_new(struct event_file *events, struct event_tracks *tracks,
                                    const struct survey *survey);
void host_events_free(struct host_events *host);

void host_events_add(struct host_events *host, const struct trace_batch *batch);

#endif
