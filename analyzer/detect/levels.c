/* Steps, drifts and warm-ups of a kernel's duration. */
#include "analyzer/detect/fit.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* An episode takes a drift for straight. This is how many values' worth its curve adds. */
static double bulge_of(const struct fit *fit, const struct episode *drift)
{
    double low_ns = fit_ns(lesser(drift->before, drift->after));
    double high_ns = fit_ns(greater(drift->before, drift->after)), bulge = 0;
    for (size_t i = drift->at; drift->kind == FINDING_DRIFT && i < drift->settled; i++)
        bulge += clamped((fit_ns(fit->levels[i]) - low_ns) / (high_ns - low_ns), 0, 1) - 0.5;
    return bulge;
}

static void add_episode(const struct fit *fit, const struct episode *episode,
                        struct symptoms *symptoms)
{
    double before_ns = fit_ns(episode->before), after_ns = fit_ns(episode->after);
    if (fabs(after_ns - before_ns) < LEAST_CHANGE_NS ||
        (fit->track->transient && episode->kind == FINDING_DRIFT))
        return;
    struct symptom *symptom =
        fit_symptom(fit, symptoms, episode->kind, episode->at, episode->until, episode->doubt);
    if (episode->kind == FINDING_DRIFT && episode->settled < fit->count)
        symptom->settled_ns = fit->points[episode->settled]->start_ns;
    symptom->before_ns = before_ns;
    symptom->after_ns = after_ns;
    selection_add(&symptom->usual, fit->points + episode->usual.from,
                  episode->usual.until - episode->usual.from);
    selection_add(&symptom->slow, fit->points + episode->slow.from,
                  episode->slow.until - episode->slow.from);
    double skew = 0;
    for (size_t i = episode->slow.from; i < episode->slow.until; i++)
        skew += fit->points[i]->skew / (double)(episode->slow.until - episode->slow.from);
    double affected = greater(episode->affected + bulge_of(fit, episode), 0);
    symptom_charge(symptom, symptom->series,
                   fabs(after_ns - before_ns) * affected * skew * fit->launches_each);
}

/* How many values lie in the kernel's start-up. */
static size_t count_start_up(const struct fit *fit)
{
    size_t count = 1;
    while (count < fit->count &&
           ((double)count * fit->track->series->stride < START_UP_LAUNCHES ||
            fit->points[count]->start_ns - fit->points[0]->start_ns < START_UP_NS))
        count++;
    return count;
}

void detect_levels(const struct fit *fit, struct symptoms *symptoms)
{
    if (fit->shifts.list.count == 0)
        return;
    struct episodes episodes =
        episodes_after(&fit->shifts, fit->count, fit->fresh ? count_start_up(fit) : 0,
                       fit->track->series->scale > 1 ? fit->points : NULL);
    for (size_t i = 0; i < episodes.list.count; i++)
        add_episode(fit, &episodes.list.items[i], symptoms);
    free(episodes.list.items);
}
