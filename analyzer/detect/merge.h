/* Makes one symptom of those of a run that are one event, by the rule of contrast/event.h. */
#ifndef KWATCH_DETECT_MERGE_H
#define KWATCH_DETECT_MERGE_H

#include "analyzer/contrast/event.h"
#include "analyzer/detect/symptom.h"

struct event symptom_event(const struct symptom *symptom, const struct run *run, enum cause cause);

bool symptoms_begin_together(const struct symptom *a, const struct symptom *b);

/* Adds `other`, which stands in that relation to it, to the symptom, and leaves it with no series.
 * The cost of a symptom of the program already holds what kernels lost while it lasted, and none of
 * what its other symptoms cost. */
void symptom_merge(struct symptom *symptom, struct symptom *other, enum relation relation);

struct diagnosis {
    enum cause cause;
    enum detail detail;
};

/* Takes symptoms by falling cost; those that another takes in are left with no series. Before the
 * causes are known, `causes` is NULL, and only what several kernels' durations show is merged. */
void symptoms_merge(struct symptom *symptoms, const struct diagnosis *causes, size_t count,
                    const struct run *run);

#endif
