#include "analyzer/detect/device_tracks.h"

#include "analyzer/base/cores.h"
#include "analyzer/model/stats.h"

#include <stdlib.h>

/* One series, which is split apart from the others. */
struct splitting {
    const struct run *run;
    const struct series *series;
    const struct point **room;
    struct tracks tracks;
};

static void split(void *context, size_t index)
{
    struct splitting *splitting = (struct splitting *)context + index;
    tracks_add(&splitting->tracks, splitting->run, splitting->series, splitting->room);
}

struct device_tracks device_tracks_of(const struct run *run, uint32_t device)
{
    const struct series *first = run->series.items, *end = first + run->series.count;
    struct device_tracks all = {.run = run, .device = device, .peers = run->devices.count};
    LIST(struct splitting) splittings = {0};
    size_t points = 0;
    for (const struct series *series = first; series < end; series++)
        points += series->device == device ? series->points.count : 0;
    all.points = xreallocarray(NULL, points, sizeof(const struct point *));
    points = 0;
    for (const struct series *series = first; series < end; series++) {
        if (series->device == device) {
            *LIST_ADD(&splittings) =
                (struct splitting){.run = run, .series = series, .room = all.points + points};
            points += series->points.count;
        }
    }
    cores_share(splittings.count, split, splittings.items);
    for (const struct splitting *splitting = splittings.items;
         splitting < splittings.items + splittings.count; splitting++) {
        for (size_t t = 0; t < splitting->tracks.list.count; t++)
            *LIST_ADD(&all.tracks.list) = splitting->tracks.list.items[t];
        free(splitting->tracks.list.items);
    }
    free(splittings.items);
    all.running_ns = run->devices.items[device].iterations.settled_ns;
    return all;
}

void device_tracks_free(struct device_tracks *all)
{
    free(all->tracks.list.items);
    free(all->points);
}
