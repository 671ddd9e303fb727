#include "analyzer/detect/detect.h"

#include "analyzer/detect/family.h"
#include "analyzer/detect/join.h"
#include "analyzer/detect/trail.h"
#include "analyzer/series/stats.h"

#include <math.h>
#include <stdlib.h>

/* Start-up is over once the kernels that first run within this much of the run have all run. */
static const double STARTUP_SHARE = 0.05;
enum {
    STARTUP_LEAST_LAUNCHES = 8,
    STARTUP_MOST_LAUNCHES = 20000
};

/* How fine a change shows in a track, and how much of the kernels' time that is. */
struct sight {
    double change, time_ns;
};

struct survey {
    const struct run *run;
    struct symptoms symptoms;
    LIST(struct sight) sights;
    double *name_ns; /* the total of each kernel, by string */
    double kernel_ns, judged_ns;
};

static void note_sight(void *context, const struct trail *trail, double time_ns)
{
    struct survey *survey = context;
    double run_ns = (double)(survey->run->until_ns - survey->run->from_ns);
    survey->judged_ns += time_ns;
    /* A change in half of the kernel's launches must also cost enough to be reported. */
    uint32_t name = run_shape(survey->run, trail->track->series->shape)->name;
    double least = LEAST_SHARE * run_ns / (survey->name_ns[name] / 2 + 1);
    *LIST_ADD(&survey->sights) =
        (struct sight){greater(expm1(trail->shifts.resolution), least), time_ns};
}

static void survey_track(struct survey *survey, const struct track *track)
{
    const struct run *run = survey->run;
    struct trail trail;
    /* A series that begins with a change of timer is not the kernel's beginning. */
    bool fresh = run_has_beginning(run) && track->series->points.items[0].ordinal == 0;
    if (!trail_init(&trail, track, fresh, run->series.count))
        return;
    size_t first = survey->symptoms.list.count;
    if ((double)(track->series->max_ns - track->series->min_ns) >= LEAST_CHANGE_NS) {
#define X(name) name(&trail, &survey->symptoms);
        KERNEL_DETECTORS(X)
#undef X
    }
    join_track(&survey->symptoms, first);
    double time_ns = 0;
    for (size_t i = 0; i < trail.count; i++)
        time_ns += trail.points[i]->ns[METRIC_DURATION] * trail.launches_each;
    note_sight(survey, &trail, time_ns);
    trail_free(&trail);
}

static int64_t startup_end(const struct scene *scene)
{
    const struct run *run = scene->run;
    int64_t end_ns = run->from_ns;
    double early = clamped(STARTUP_SHARE * (double)run->devices.items[scene->device].launches,
                           STARTUP_LEAST_LAUNCHES, STARTUP_MOST_LAUNCHES);
    for (size_t t = 0; run_has_beginning(run) && t < scene->tracks.list.count; t++) {
        const struct series *series = scene->tracks.list.items[t].series;
        if ((double)series->launches_before <= early && series->timed >= LEAST_VALUES &&
            series->points.items[0].ordinal == 0)
            end_ns = MAX_OF(end_ns, series->points.items[0].start_ns);
    }
    return end_ns;
}

static void survey_device(struct survey *survey, uint32_t device, const struct point **pool)
{
    const struct run *run = survey->run;
    struct scene scene = {.run = run, .device = device, .peers = run->devices.count};
    for (const struct series *series = run->series.items;
         series < run->series.items + run->series.count; series++) {
        if (series->device != device)
            continue;
        size_t first = scene.tracks.list.count;
        tracks_add(&scene.tracks, run, series, pool);
        pool += series->points.count;
        if (run_shape(run, series->shape)->kind > TRACE_GRAPH)
            continue;
        survey->kernel_ns += (double)series->total_ns * series->scale;
        for (size_t t = first; t < scene.tracks.list.count; t++)
            survey_track(survey, &scene.tracks.list.items[t]);
    }
    if (scene.tracks.list.count) {
        families_survey(&scene, &survey->symptoms, note_sight, survey);
        scene.running_ns = startup_end(&scene);
        struct symptoms found = {0};
#define X(name) name(&scene, &found);
        DEVICE_DETECTORS(X)
#undef X
        for (size_t i = 0; i < found.list.count; i++)
            *LIST_ADD(&survey->symptoms.list) = found.list.items[i];
        free(found.list.items);
    }
    free(scene.tracks.list.items);
}

static int by_change(const void *left, const void *right)
{
    const struct sight *a = left, *b = right;
    return (a->change > b->change) - (a->change < b->change);
}

/* The median, weighted by time. */
static double sensitivity_of(struct survey *survey)
{
    struct sight *sights = survey->sights.items;
    double time_ns = 0;
    if (survey->sights.count)
        qsort(sights, survey->sights.count, sizeof *sights, by_change);
    for (size_t i = 0; i < survey->sights.count; i++) {
        time_ns += sights[i].time_ns;
        if (time_ns >= survey->judged_ns / 2)
            return sights[i].change;
    }
    return NAN;
}

struct detection detect(const struct run *run)
{
    struct survey survey = {.run = run};
    size_t points = 0;
    survey.name_ns = xcalloc(trace_catalog_string_count(run->catalog), sizeof *survey.name_ns);
    for (size_t i = 0; i < run->series.count; i++) {
        const struct series *series = &run->series.items[i];
        points += series->points.count;
        survey.name_ns[run_shape(run, series->shape)->name] +=
            (double)series->total_ns * series->scale;
    }
    const struct point **pool = xreallocarray(NULL, points, sizeof(const struct point *));
    for (uint32_t device = 0; device < run->devices.count; device++)
        if (run->devices.items[device].launches)
            survey_device(&survey, device, pool);
    free(pool);
    free(survey.name_ns);
    join_events(&survey.symptoms, run);

    struct detection detection = {
        .symptoms = survey.symptoms,
        .judged_share =
            survey.sights.count ? lesser((survey.judged_ns + 1) / (survey.kernel_ns + 1), 1) : 0,
        .sensitivity = sensitivity_of(&survey),
    };
    free(survey.sights.items);
    return detection;
}
