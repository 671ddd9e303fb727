#include "analyzer/detect/scene.h"

#include "analyzer/series/stats.h"

#include <stdlib.h>

/* Start-up is over once the kernels that first run within this much of the run have all run. */
static const double STARTUP_SHARE = 0.05;
enum {
    STARTUP_LEAST_LAUNCHES = 8,
    STARTUP_MOST_LAUNCHES = 20000
};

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

struct scene scene_of(const struct run *run, uint32_t device)
{
    const struct series *first = run->series.items, *end = first + run->series.count;
    struct scene scene = {.run = run, .device = device, .peers = run->devices.count};
    size_t points = 0;
    for (const struct series *series = first; series < end; series++)
        points += series->device == device ? series->points.count : 0;
    scene.points = xreallocarray(NULL, points, sizeof(const struct point *));
    points = 0;
    for (const struct series *series = first; series < end; series++) {
        if (series->device == device) {
            tracks_add(&scene.tracks, run, series, scene.points + points);
            points += series->points.count;
        }
    }
    scene.running_ns = startup_end(&scene);
    return scene;
}

void scene_free(struct scene *scene)
{
    free(scene->tracks.list.items);
    free(scene->points);
}
