/* Makes the trail of a track, and symptoms from parts of it. */
#ifndef KWATCH_DETECT_TRAIL_H
#define KWATCH_DETECT_TRAIL_H

#include "analyzer/detect/detector.h"

/* False, with nothing to free, if the track has too few launches to tell. */
bool trail_init(struct trail *trail, const struct track *track, bool fresh, size_t peers);

/* The same for several tracks of one kernel, each with a sampled launch, as if all were the first.
 * Only the shifts of such a trail mean anything. */
bool trail_pool(struct trail *trail, const struct track *const *tracks, size_t count, bool fresh,
                size_t peers);
void trail_free(struct trail *trail);

double trail_ns(double value);

/* The least change worth reporting at a level, as a difference of values. */
double trail_least(double level);

/* Adds a symptom that shows from value `at` up to `until`, which may be the count. */
struct symptom *trail_symptom(const struct trail *trail, struct symptoms *symptoms,
                              enum finding_kind kind, size_t at, size_t until, size_t doubt);

/* Within a span, contrasts the launches whose residual is above `high` with those at or below
 * `low`, and sets the levels, the rate and the length of the runs. */
void trail_contrast(const struct trail *trail, struct symptom *symptom, struct span span,
                    double low, double high);

/* The time that a span's launches took beyond a residual of `base`. */
double trail_excess_ns(const struct trail *trail, struct span span, double base);

#endif
