/* Judges the places and shapes of a kernel together, where each alone has too few launches to show
 * a small change, or its exact moment. */
#ifndef KWATCH_DETECT_FAMILY_H
#define KWATCH_DETECT_FAMILY_H

#include "analyzer/detect/detector.h"

/* Adds steps, drifts and warm-ups of whole kernels, in place of the symptoms of single tracks that
 * they account for. Calls `judged` with each pooled trail and the time of its tracks that are too
 * short to be judged alone. Symptoms that it replaces are left with no series. */
void families_survey(const struct scene *scene, struct symptoms *symptoms,
                     void (*judged)(void *context, const struct trail *trail, double time_ns),
                     void *context);

#endif
