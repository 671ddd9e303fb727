/* Steps, drifts and warm-ups of a kernel's duration. */
#include "analyzer/detect/trail.h"

#include <math.h>
#include <stdlib.h>

static void add_episode(const struct trail *trail, const struct episode *episode,
                        struct symptoms *symptoms)
{
    double before_ns = trail_ns(episode->before), after_ns = trail_ns(episode->after);
    if (fabs(after_ns - before_ns) < LEAST_CHANGE_NS)
        return;
    struct symptom *symptom =
        trail_symptom(trail, symptoms, episode->kind, episode->at, episode->until, episode->doubt);
    if (episode->kind == FINDING_DRIFT && episode->settled < trail->count)
        symptom->settled_ns = trail->points[episode->settled]->start_ns;
    symptom->before_ns = before_ns;
    symptom->after_ns = after_ns;
    selection_add(&symptom->usual, trail->points + episode->usual.from,
                  episode->usual.until - episode->usual.from);
    selection_add(&symptom->slow, trail->points + episode->slow.from,
                  episode->slow.until - episode->slow.from);
    double skew = 0;
    for (size_t i = episode->slow.from; i < episode->slow.until; i++)
        skew += trail->points[i]->skew / (double)(episode->slow.until - episode->slow.from);
    symptom_charge(symptom, symptom->series,
                   fabs(after_ns - before_ns) * episode->affected * skew * trail->launches_each);
}

void detect_levels(const struct trail *trail, struct symptoms *symptoms)
{
    if (trail->shifts.list.count == 0)
        return;
    struct episodes episodes = episodes_of(&trail->shifts, trail->count, trail->fresh);
    for (size_t i = 0; i < episodes.list.count; i++)
        add_episode(trail, &episodes.list.items[i], symptoms);
    free(episodes.list.items);
}
