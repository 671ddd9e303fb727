#include "analyzer/detect/detect.h"
#include "analyzer/detect/cost.h"

#include "analyzer/base/cores.h"
#include "analyzer/detect/device_tracks.h"
#include "analyzer/detect/fit.h"
#include "analyzer/detect/growth.h"
#include "analyzer/detect/join.h"
#include "analyzer/detect/phases.h"
#include "analyzer/detect/pooling.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* How much of a kernel was judged, and how finely. */
struct sight {
    double time_ns;
    double resolution_ns; /* summed over its fits, each weighted by its time */
};

struct survey {
    const struct run *run;
    struct symptoms symptoms;
    struct sight *sights; /* by name */
};

static void note_sight(void *context, const struct fit *fit, double time_ns)
{
    struct survey *survey = context;
    struct sight *sight = &survey->sights[run_shape(survey->run, fit->track->series->shape)->name];
    sight->time_ns += time_ns;
    sight->resolution_ns += time_ns * fit->shifts.resolution;
}

static void run_kernel_detectors(const struct fit *fit, struct symptoms *symptoms)
{
    size_t first = symptoms->list.count;
#define X(name) name(fit, symptoms);
    KERNEL_DETECTORS(X)
#undef X
    join_track(symptoms, first);
}

static void survey_track(struct survey *survey, struct track *track, const struct phases *phases)
{
    const struct run *run = survey->run;
    const struct series *series = track->series;
    struct symptoms *symptoms = &survey->symptoms;
    struct fit fit;
    /* A series that begins with a change of timer is not the kernel's beginning. */
    bool fresh = run_has_beginning(run) && series->points.items[0].ordinal == 0;
    if (run_shape(run, series->shape)->kind > TRACE_GRAPH ||
        !fit_init(&fit, track, fresh, run->series.count))
        return;
    if ((double)(series->max_ns - series->min_ns) >= LEAST_CHANGE_NS) {
        size_t first = symptoms->list.count;
        bool follows_work = phases_set_levels(phases, &fit);
        track->mixed |= follows_work;
        run_kernel_detectors(&fit, symptoms);
        for (size_t i = first; follows_work && i < symptoms->list.count; i++)
            if (phases_explain(phases, &fit, &symptoms->list.items[i]))
                symptom_drop(&symptoms->list.items[i]);
    }
    double time_ns = 1;
    for (size_t i = 0; i < fit.count; i++)
        time_ns += fit.points[i]->ns[METRIC_DURATION] * fit.launches_each;
    note_sight(survey, &fit, time_ns);
    fit_free(&fit);
}

static void survey_kernels(struct survey *survey, const struct device_tracks *all)
{
    struct phases phases = phases_of(all);
    for (size_t t = 0; t < all->tracks.list.count; t++)
        survey_track(survey, &all->tracks.list.items[t], &phases);
    free(phases.starts_ns.items);
    pooling_survey(all, &survey->symptoms, note_sight, survey);
}

static void run_device_detectors(const struct device_tracks *all, struct symptoms *symptoms)
{
#define X(name) name(all, symptoms);
    DEVICE_DETECTORS(X)
#undef X
}

/* A device's kernels are judged beside the device as a whole, since neither needs the other. */
enum half {
    HALF_KERNELS,
    HALF_DEVICE,
    HALF_COUNT
};

struct halves {
    struct survey *survey;
    struct device_tracks all;
    struct symptoms of_device;
};

static void survey_half(void *context, size_t half)
{
    struct halves *halves = context;
    if (half == HALF_KERNELS)
        survey_kernels(halves->survey, &halves->all);
    else
        run_device_detectors(&halves->all, &halves->of_device);
}

static void survey_device(struct survey *survey, uint32_t device)
{
    struct halves halves = {.survey = survey, .all = device_tracks_of(survey->run, device)};
    cores_share(HALF_COUNT, survey_half, &halves);
    for (size_t i = 0; i < halves.of_device.list.count; i++)
        *LIST_ADD(&survey->symptoms.list) = halves.of_device.list.items[i];
    free(halves.of_device.list.items);
    device_tracks_free(&halves.all);
}

static void sum_up(struct detection *detection, const struct survey *survey)
{
    const struct run *run = survey->run;
    struct sight costliest = {0};
    double judged_ns = 0, kernel_ns = 0;
    for (uint32_t name = 0; name < trace_catalog_string_count(run->catalog); name++) {
        judged_ns += survey->sights[name].time_ns;
        if (survey->sights[name].time_ns > costliest.time_ns)
            costliest = survey->sights[name];
    }
    for (const struct series *series = run->series.items;
         series < run->series.items + run->series.count; series++)
        if (run_shape(run, series->shape)->kind <= TRACE_GRAPH)
            kernel_ns += series->scaled_ns;
    if (judged_ns == 0)
        return;
    detection->judged_share = lesser(judged_ns / kernel_ns, 1);
    /* A change must also cost enough while it lasts. */
    detection->sensitivity = greater(expm1(costliest.resolution_ns / costliest.time_ns),
                                     LEAST_SHARE * kernel_ns / costliest.time_ns);
}

struct detection detect(const struct run *run)
{
    struct survey survey = {
        .run = run,
        .sights = xcalloc(trace_catalog_string_count(run->catalog), sizeof *survey.sights)};
    for (uint32_t device = 0; run->series.count && device < run->devices.count; device++)
        if (run->devices.items[device].launches)
            survey_device(&survey, device);
    join_events(&survey.symptoms, run);

    cost_reconcile(&survey.symptoms, run);
    growth_take_stalls(&survey.symptoms, run);

    struct detection detection = {.symptoms = survey.symptoms, .sensitivity = NAN};
    sum_up(&detection, &survey);
    free(survey.sights);
    return detection;
}
