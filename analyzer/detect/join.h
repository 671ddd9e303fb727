/* Makes one symptom of those that are one event. */
#ifndef KWATCH_DETECT_JOIN_H
#define KWATCH_DETECT_JOIN_H

#include "analyzer/detect/symptom.h"

/* Where detectors saw one thing in one track in several ways, keeps the way that fits best. The
 * track's symptoms are those from index `first` on. */
void join_track(struct symptoms *symptoms, size_t first);

/* Whether two steps or drifts go the same way at the same time. */
bool symptoms_change_together(const struct symptom *a, const struct symptom *b);

/* Joins what changed together, and the shapes and places of one kernel that are erratic alike. */
void join_events(struct symptoms *symptoms, const struct run *run);

#endif
