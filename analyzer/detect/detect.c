#include "analyzer/detect/detect.h"

#include "analyzer/detect/family.h"
#include "analyzer/detect/interludes.h"
#include "analyzer/detect/join.h"
#include "analyzer/detect/scene.h"
#include "analyzer/detect/trail.h"
#include "analyzer/series/stats.h"

#include <math.h>
#include <stdlib.h>

/* How much of a kernel was judged, and how finely. */
struct sight {
    double time_ns;
    double resolution_ns; /* summed over its trails, each weighted by its time */
};

struct survey {
    const struct run *run;
    struct symptoms symptoms;
    struct sight *sights; /* by name */
};

static void note_sight(void *context, const struct trail *trail, double time_ns)
{
    struct survey *survey = context;
    struct sight *sight =
        &survey->sights[run_shape(survey->run, trail->track->series->shape)->name];
    sight->time_ns += time_ns;
    sight->resolution_ns += time_ns * trail->shifts.resolution;
}

static void run_kernel_detectors(const struct trail *trail, struct symptoms *symptoms)
{
    size_t first = symptoms->list.count;
#define X(name) name(trail, symptoms);
    KERNEL_DETECTORS(X)
#undef X
    join_track(symptoms, first);
}

/* Of a kernel whose level follows its work, only outliers and a doubling between interludes stand
 * out from that. */
static bool may_be_other_work(const struct symptom *symptom, const struct interludes *interludes)
{
    return symptom->kind != FINDING_OUTLIERS &&
           (symptom->kind != FINDING_STEP || symptom->after_ns < 2 * symptom->before_ns ||
            interludes_within(interludes, symptom->earliest_ns, symptom->latest_ns));
}

/* Returns whether the track's level follows its work. */
static bool survey_track(struct survey *survey, struct track *track,
                         const struct interludes *interludes)
{
    const struct run *run = survey->run;
    const struct series *series = track->series;
    struct trail trail;
    bool follows_work = false;
    /* A series that begins with a change of timer is not the kernel's beginning. */
    bool fresh = run_has_beginning(run) && series->points.items[0].ordinal == 0;
    if (!trail_init(&trail, track, fresh, run->series.count))
        return false;
    if ((double)(series->max_ns - series->min_ns) >= LEAST_CHANGE_NS) {
        follows_work = interludes_set_levels(interludes, &trail);
        track->mixed |= follows_work;
        run_kernel_detectors(&trail, &survey->symptoms);
    }
    double time_ns = 1;
    for (size_t i = 0; i < trail.count; i++)
        time_ns += trail.points[i]->ns[METRIC_DURATION] * trail.launches_each;
    note_sight(survey, &trail, time_ns);
    trail_free(&trail);
    return follows_work;
}

static void survey_series(struct survey *survey, struct track *tracks, size_t count,
                          const struct interludes *interludes)
{
    size_t first = survey->symptoms.list.count;
    bool follows_work = false;
    if (run_shape(survey->run, tracks->series->shape)->kind > TRACE_GRAPH)
        return;
    for (size_t t = 0; t < count; t++)
        follows_work |= survey_track(survey, &tracks[t], interludes);
    if (!follows_work)
        return;
    for (size_t t = 0; t < count; t++)
        tracks[t].mixed = true;
    for (size_t i = first; i < survey->symptoms.list.count; i++)
        if (may_be_other_work(&survey->symptoms.list.items[i], interludes))
            symptom_drop(&survey->symptoms.list.items[i]);
}

static void survey_device(struct survey *survey, uint32_t device)
{
    struct scene scene = scene_of(survey->run, device);
    struct interludes interludes = interludes_of(&scene);
    struct track *tracks = scene.tracks.list.items;
    for (size_t first = 0, end = 0; first < scene.tracks.list.count; first = end) {
        while (end < scene.tracks.list.count && tracks[end].series == tracks[first].series)
            end++;
        survey_series(survey, tracks + first, end - first, &interludes);
    }
    free(interludes.starts_ns.items);
    families_survey(&scene, &survey->symptoms, note_sight, survey);

    struct symptoms found = {0};
#define X(name) name(&scene, &found);
    DEVICE_DETECTORS(X)
#undef X
    for (size_t i = 0; i < found.list.count; i++)
        *LIST_ADD(&survey->symptoms.list) = found.list.items[i];
    free(found.list.items);
    scene_free(&scene);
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
    /* A change in half of its launches must also cost enough to be reported. */
    double least = LEAST_SHARE * (double)(run->until_ns - run->from_ns) / (costliest.time_ns / 2);
    detection->sensitivity = greater(expm1(costliest.resolution_ns / costliest.time_ns), least);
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

    struct detection detection = {.symptoms = survey.symptoms, .sensitivity = NAN};
    sum_up(&detection, &survey);
    free(survey.sights);
    return detection;
}
