/* How much time the host spent in each of its activities, within some periods of a run. */
#ifndef KWATCH_CONTRAST_HOST_PROFILE_H
#define KWATCH_CONTRAST_HOST_PROFILE_H

#include "analyzer/model/run.h"

struct host_share {
    const struct activity *activity;
    double ns, count, variance; /* as in a spell */
    double longest_ns;          /* without a break */
};

/* All zeros is that of no time. */
struct host_profile {
    LIST(struct host_share) shares; /* by key */
    double iterations, working_ns;  /* of the periods */
    bool is_known;                  /* a recording had such records at all */
    bool owns_activities;
};

/* Of the threads that launch on a lane's stream, in those of its device's rounds whose weight is
 * not 0. Rest is left out. The activities are the run's. */
struct host_profile host_profile_of_rounds(const struct run *run, uint32_t lane,
                                           const float *weights);

/* The same in the gaps before some launches, each of which counts as an iteration. */
struct host_profile host_profile_of_gaps(const struct run *run, const struct point *const *points,
                                         size_t count);

/* Of the regular iterations of a device's main loop. Its shares are by falling time instead. */
struct host_profile host_profile_of_loop(const struct run *run, uint32_t device);

/* Adds the largest of those. The sum outlives the run. */
void host_profile_add_device(struct host_profile *sum, const struct run *run, uint32_t device);

/* The share of the same activity, which may be another run's; or NULL. */
const struct host_share *host_profile_find(const struct host_profile *profile,
                                           const struct activity *activity);

void host_profile_free(struct host_profile *profile);

#endif
