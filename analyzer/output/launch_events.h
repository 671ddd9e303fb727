/* Launches as events. All that launches of a shape or a lane share is put into words once. */
#ifndef KWATCH_OUTPUT_LAUNCH_EVENTS_H
#define KWATCH_OUTPUT_LAUNCH_EVENTS_H

#include "analyzer/output/event_tracks.h"

struct launch_events;

/* Names are shortened among those that the catalog already holds. */
struct launch_events *launch_events_new(struct event_file *events, struct event_tracks *tracks,
                                        const struct trace_catalog *catalog);
void launch_events_free(struct launch_events *launches);

void launch_events_add(struct launch_events *launches, const struct trace_launch *launch);

#endif
