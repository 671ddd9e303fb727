/* A kernel that takes one of a few distinct times, in no order that the loop explains. */
#include "analyzer/detect/clusters.h"
#include "analyzer/detect/trail.h"
#include "analyzer/series/stats.h"

#include <math.h>

/* Fewer are steps, which were too small or too brief to be found as such. */
enum {
    LEAST_SWITCHES = 5
};

void detect_modes(const struct trail *trail, struct symptoms *symptoms)
{
    if (trail->track->mixed)
        return;
    double level = trail->levels[trail->count / 2];
    /* Neighbouring ticks of a coarse timer are one level. */
    double least = greater(trail_least(level), log1p(1.6 * trail->tick_ns / exp(level)));
    struct clusters clusters = clusters_of(trail->residuals, trail->count, least);
    if (clusters.count < 2 || clusters.levels[clusters.count - 1] - clusters.levels[0] < least)
        return;
    size_t switches = 0;
    for (size_t i = 1; i < trail->count; i++)
        switches +=
            (trail->residuals[i] > clusters.split) != (trail->residuals[i - 1] > clusters.split);
    if (switches < LEAST_SWITCHES)
        return;

    struct span all = {0, trail->count};
    struct symptom *symptom = trail_symptom(trail, symptoms, FINDING_MODES, 0, all.until, 0);
    trail_contrast(trail, symptom, all, clusters.split, clusters.split);
    symptom->level_count = clusters.count;
    for (size_t i = 0; i < clusters.count; i++)
        symptom->levels_ns[i] = trail_ns(level + clusters.levels[i]);
    symptom->before_ns = symptom->levels_ns[0];
    symptom->after_ns = selection_median(&symptom->slow, METRIC_DURATION) * symptom->before_ns /
                        greater(selection_median(&symptom->usual, METRIC_DURATION), 1);
    symptom_charge(symptom, symptom->series,
                   (symptom->after_ns - symptom->before_ns) * symptom->rate * (double)trail->count *
                       trail->launches_each);
}
