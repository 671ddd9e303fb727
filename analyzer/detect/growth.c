#include "analyzer/detect/growth.h"

#include "analyzer/model/stats.h"

static bool keeps_growing(const struct symptom *symptom)
{
    return symptom->series && !symptom->of_program && symptom->kind == FINDING_DRIFT &&
           symptom->metric == METRIC_DURATION &&
           kernel_has_more_to_do(symptom->before_ns, symptom->after_ns);
}

static bool come_before(const struct symptom *stalls, const struct symptom *drift,
                        const struct run *run)
{
    return stalls->series && stalls->of_program && stalls->kind == FINDING_OUTLIERS &&
           stalls->metric == METRIC_GAP && stalls->series->device == drift->series->device &&
           run_shape(run, stalls->series->shape)->name ==
               run_shape(run, drift->series->shape)->name &&
           stalls->at.time_ns >= drift->at.time_ns && stalls->at.time_ns < symptom_end_ns(drift) &&
           stalls->lost_ns <= PREPARING_FACTOR * drift->lost_ns;
}

void growth_take_stalls(struct symptoms *symptoms, const struct run *run)
{
    struct symptom *first = symptoms->list.items, *end = first + symptoms->list.count;

    for (struct symptom *drift = first; drift != end; drift++) {
        for (struct symptom *stalls = first; stalls != end && keeps_growing(drift); stalls++) {
            if (!come_before(stalls, drift, run))
                continue;

            struct account mean;
            double iterations =
                iterations_mean(&run->devices.items[drift->series->device].iterations,
                                drift->at.time_ns, symptom_end_ns(drift), &mean);
            drift->breakdown.preparing_ns += stalls->lost_ns / greater(iterations, 1);
            drift->stalled_ns += stalls->lost_ns;
            drift->lost_ns += stalls->lost_ns;
            symptom_drop(stalls);
        }
    }
    symptoms_compact(symptoms);
}
