#include "analyzer/causes/explain.h"

#include "analyzer/causes/symptom_contrast.h"
#include "analyzer/detect/cost.h"
#include "analyzer/detect/merge.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* Only the costliest symptoms are examined: the rest could add little to any finding. */
enum {
    MOST_EXAMINED = 512
};

/* The timer's error is in every run that uses it, so it is a finding only where it is large. */
static const double LEAST_TIMER_SHARE = 0.05;

/* Kernels whose time follows their data, as gathers and attention do, scatter all along,
 * and move with each change of work. */
static const double LEAST_DATA_SHARE = 0.01;

/* Healthy kernels have levels up to this far apart, as their blocks fall on the multiprocessors. */
static const double CLOSE_MODES = 1.25;

/* A moment that is known no better than to this share of the run. */
static const double VAGUE = 0.15;

static struct explanation examine(const struct run *run, const struct symptom *symptom)
{
    if (symptom->slow.list.count == 0)
        return (struct explanation){.clock_ratio = NAN};
    struct contrast contrast = symptom_contrast(run, symptom);
    return explanation_of(&contrast);
}

/* Merging may have changed the symptom's figures, which the evidence quotes. */
static struct explanation brought_up_to_date(const struct run *run, const struct symptom *symptom,
                                             struct explanation old)
{
    struct explanation new = examine(run, symptom);
    explanation_free(new.cause == old.cause ? &old : &new);
    return new.cause == old.cause ? new : old;
}

/* Among many kernels, some drift at about the same time by chance. Without a cause, a sharp moment
 * or a good part of the kernels to show that it is one event, only the first kernel's cost counts.
 */
static double sure_cost_ns(const struct run *run, const struct symptom *symptom, enum cause cause)
{
    double doubt = (double)(symptom->latest_ns - symptom->earliest_ns) /
                   (double)(run->until_ns - run->from_ns + 1);
    bool vague = symptom->kind == FINDING_DRIFT || (symptom->kind == FINDING_STEP && doubt > VAGUE);
    if (cause != CAUSE_UNEXPLAINED || !vague || symptom->of_program ||
        10 * symptom->victims.count >= run->series.count)
        return symptom->lost_ns;
    double own_ns = 0;
    for (const struct victim *victim = symptom->victims.items;
         victim < symptom->victims.items + symptom->victims.count; victim++)
        if (run_shape(run, victim->series->shape)->name ==
            run_shape(run, symptom->series->shape)->name)
            own_ns += victim->lost_ns;
    return own_ns;
}

/* Whether the levels lie so close, and mix so well, that no iteration shows them. */
static bool averages_out(const struct run *run, const struct symptom *modes)
{
    const struct iterations *iterations = &run->devices.items[modes->series->device].iterations;
    struct account mean;

    if (iterations->count == 0 || modes->after_ns > CLOSE_MODES * modes->before_ns ||
        iterations_mean(iterations, INT64_MIN, INT64_MAX, &mean) == 0)
        return false;

    double launches =
        (double)modes->series->timed * modes->series->scale / (double)iterations->count;
    return (modes->after_ns - modes->before_ns) * sqrt(greater(launches, 1)) <
           LEAST_DATA_SHARE * account_working_ns(&mean);
}

static bool matters(const struct run *run, const struct symptom *symptom,
                    const struct explanation *why)
{
    enum cause cause = why->cause;
    double share = cause == CAUSE_TIMER ? LEAST_TIMER_SHARE : symptom->least_share;
    bool is_scatter = symptom->kind == FINDING_JITTER || symptom->kind == FINDING_MODES;
    bool is_its_nature = cause == CAUSE_UNEXPLAINED && is_scatter && symptom->from_start;

    if (is_its_nature && symptom->kind == FINDING_MODES && averages_out(run, symptom))
        return false;
    if ((cause == CAUSE_WORKLOAD && why->detail != DETAIL_ARGUMENT) || is_its_nature)
        share = LEAST_DATA_SHARE;
    return symptom->series &&
           (symptom->kind == FINDING_DEADLINE ||
            cost_share(symptom, run, sure_cost_ns(run, symptom, cause)) >= share);
}

struct explanations explain(struct symptoms *symptoms, const struct run *run)
{
    struct explanations explanations = {0};
    struct symptom *list = symptoms->list.items;
    size_t count = MIN_OF(symptoms->list.count, MOST_EXAMINED), kept = 0;
    struct diagnosis causes[MOST_EXAMINED];
    for (size_t i = 0; i < count; i++) {
        struct explanation explanation = examine(run, &list[i]);
        if (list[i].needs_cause && explanation.cause != CAUSE_OTHER_PROCESS)
            symptom_drop(&list[i]);
        /* Idle time in which the driver loaded code is a warm-up, however late it comes. */
        if (list[i].of_program && list[i].kind == FINDING_OUTLIERS &&
            explanation.cause == CAUSE_FIRST_USE)
            list[i].kind = FINDING_WARMUP;
        causes[i] = (struct diagnosis){explanation.cause, explanation.detail};
        *LIST_ADD(&explanations.list) = explanation;
    }
    symptoms_merge(list, causes, count, run);

    for (size_t i = 0; i < symptoms->list.count; i++) {
        if (i < count && matters(run, &list[i], &explanations.list.items[i])) {
            explanations.list.items[kept] =
                brought_up_to_date(run, &list[i], explanations.list.items[i]);
            list[kept++] = list[i];
            continue;
        }
        if (i < count)
            explanation_free(&explanations.list.items[i]);
        symptom_drop(&list[i]);
    }
    symptoms->list.count = explanations.list.count = kept;
    return explanations;
}

void explanations_free(struct explanations *explanations)
{
    for (size_t i = 0; i < explanations->list.count; i++)
        explanation_free(&explanations->list.items[i]);
    free(explanations->list.items);
}
