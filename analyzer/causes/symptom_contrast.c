#include "analyzer/causes/symptom_contrast.h"

#include "analyzer/causes/symptom_arguments.h"
#include "analyzer/contrast/host_profile.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* A kernel is rare if one of this many passes of the loop launches it. */
enum {
    RARE_PASSES = 8
};

static enum extent extent_of(const struct symptom *symptom)
{
    enum finding_kind kind = symptom->kind;

    if (kind != FINDING_STEP && kind != FINDING_DRIFT && kind != FINDING_WARMUP)
        return EXTENT_SCATTERED;
    return symptom->until.time_ns == TRACE_UNKNOWN ? EXTENT_LASTING : EXTENT_EPISODE;
}

static size_t rare_kernels_at_onset(const struct run *run, const struct symptom *symptom)
{
    int64_t *launches = xcalloc(trace_catalog_string_count(run->catalog), sizeof *launches);
    int64_t passes = (int64_t)run->devices.items[symptom->series->device].passes;
    size_t kernels = 0;

    for (uint32_t shape = 0; shape < run->tallies.count; shape++)
        launches[run_shape(run, shape)->name] += run->tallies.items[shape].launches;
    for (size_t i = 0; i < run->series.count; i++) {
        const struct series *series = &run->series.items[i];
        int64_t *count = &launches[run_shape(run, series->shape)->name];

        if (series->device == symptom->series->device && *count * RARE_PASSES <= passes &&
            run_shape(run, series->shape)->kind <= TRACE_GRAPH &&
            series_find(series, symptom->earliest_ns) < series_find(series, symptom->latest_ns)) {
            *count = passes; /* so that its name counts once */
            kernels++;
        }
    }
    free(launches);
    return kernels;
}

static double allocations_in_drift(const struct run *run, const struct symptom *symptom)
{
    const struct host_log *log = &run->host_log;
    /* Its first half can hold the start-up. */
    int64_t until_ns = MIN_OF(symptom_end_ns(symptom), run->until_ns);
    int64_t from_ns = symptom->at.time_ns / 2 + until_ns / 2;
    struct account mean;
    double calls = 0;

    for (const struct spell *spell = log->spells.items;
         spell != log->spells.items + log->spells.count; spell++)
        if (spell->from_ns >= from_ns && spell->from_ns < until_ns &&
            log->activities.items[spell->activity].detail == DETAIL_ALLOCATION)
            calls += spell->count;

    double iterations = iterations_mean(&run->devices.items[symptom->series->device].iterations,
                                        from_ns, until_ns, &mean);
    return iterations > 0 ? calls / iterations : 0;
}

static void set_levels(struct contrast *contrast, const struct symptom *symptom)
{
    double *ns = contrast->ns;

    /* The selections of a pooled symptom mix launches of several sizes. */
    ns[USUAL] = symptom->usual.list.count && !symptom->pooled
                    ? selection_median(&symptom->usual, symptom->metric)
                    : lesser(symptom->before_ns, symptom->after_ns);
    ns[SLOW] = symptom->pooled ? greater(symptom->before_ns, symptom->after_ns)
                               : selection_median(&symptom->slow, symptom->metric);
    if (symptom->of_program && symptom->usual.list.count == 0)
        ns[USUAL] = 0;

    double ratio = ns[SLOW] / greater(ns[USUAL], 1);
    contrast->ratio =
        (struct interval){ratio, ratio / (1 + LEAST_CHANGE), ratio * (1 + LEAST_CHANGE)};
}

/* With no usual iterations to subtract, it counts what the host did while the device starved. */
static void look_into_gaps(struct host_breakdown *host, const struct run *run,
                           const struct symptom *symptom)
{
    struct host_profile none = {0};
    struct host_profile gaps =
        host_profile_of_gaps(run, symptom->slow.list.items, symptom->slow.list.count);
    struct host_breakdown in_gaps = host_breakdown_of(
        (const struct host_profile *[]){&none, &gaps}, (double[]){0, gaps.iterations},
        gaps.working_ns / greater(gaps.iterations, 1), true);

    if (symptom->of_program)
        host_breakdown_limit(host, &in_gaps);
    else
        *host = in_gaps;
    host_profile_free(&gaps);
}

struct contrast symptom_contrast(const struct run *run, const struct symptom *symptom)
{
    const struct selection *selections[] = {[USUAL] = &symptom->usual, [SLOW] = &symptom->slow};
    /* Another tool's profile can begin at any point of the program, unlike a log of timings. */
    bool is_profile = symptom->series->timer == TRACE_TIMER_IMPORTED && run->has_calls;
    struct contrast contrast = {
        .kind = symptom->kind,
        .metric = symptom->metric,
        .extent = extent_of(symptom),
        .slow_first =
            extent_of(symptom) != EXTENT_SCATTERED && symptom->after_ns < symptom->before_ns,
        .breakdown = symptom->breakdown,
        .catalog = run->catalog,
        .at_first_use = run_has_beginning(run) && !is_profile,
        .rare_kernels = symptom->kind == FINDING_STEP ? rare_kernels_at_onset(run, symptom) : 0,
    };

    set_levels(&contrast, symptom);
    if (symptom->kind == FINDING_DRIFT &&
        kernel_has_more_to_do(contrast.ns[USUAL], contrast.ns[SLOW]))
        contrast.allocations = allocations_in_drift(run, symptom);
    if (symptom->metric == METRIC_GAP &&
        (!symptom->of_program || symptom->kind == FINDING_BOTTLENECK))
        look_into_gaps(&contrast.breakdown.host, run, symptom);
    for (int side = USUAL; side <= SLOW; side++) {
        uint32_t lead = symptom->breakdown.lead[side];

        contrast.side[side] =
            conditions_of_launches(run, symptom->series, selections[side]->list.items,
                                   selections[side]->list.count, symptom->metric);
        if (symptom->breakdown.main != FACTOR_DURATION && lead != TRACE_NO_ID)
            conditions_set_shape(&contrast.side[side], run_shape(run, lead));
    }
    if (contrast_of_kernels(&contrast))
        contrast.arguments = symptom_arguments(run, symptom);
    if (symptom->metric != METRIC_DURATION)
        contrast.side[SLOW].reading[READING_LATE] =
            (float)greater(contrast.side[SLOW].reading[READING_LATE], symptom->idle_share);
    if (symptom->kind == FINDING_SLOW_CLOCK) {
        contrast.side[SLOW].reading[READING_SM_MHZ] = (float)symptom->clock_mhz;
        contrast.side[USUAL].reading[READING_SM_MHZ] =
            (float)(symptom->clock_mhz * symptom->after_ns / symptom->before_ns);
    }
    return contrast;
}
