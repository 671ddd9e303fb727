/* Subtracts what the host does in a usual iteration from what it does in a slow one. */
#ifndef KWATCH_CONTRAST_HOST_BREAKDOWN_H
#define KWATCH_CONTRAST_HOST_BREAKDOWN_H

#include "analyzer/model/activity.h"

struct host_profile;

/* The activities of one detail. Arrays of two are indexed by USUAL and SLOW. */
struct host_part {
    double grown_ns;             /* 0 if that is within the error of the samples */
    double count[2];             /* of calls */
    const struct activity *lead; /* that grew most, or NULL; waits for the device grow by count */
    double lead_ns[2], lead_count[2];
    double longest_ns; /* of the lead, on the slow side */
};

/* All figures are those of one mean iteration. It points into what the profiles point into. */
struct host_breakdown {
    bool is_known; /* all zeros stands for one that was not recorded */
    bool has_usual;
    double lost_ns; /* that there is to explain */
    struct host_part part[DETAIL_COUNT];
};

/* Each side's profile is taken to be of so many iterations. A usual side of none is no time at all.
 * Lines of two builds need not match, so `same_build` says whether one line's growth is sure. */
struct host_breakdown host_breakdown_of(const struct host_profile *const profiles[2],
                                        const double iterations[2], double lost_ns,
                                        bool same_build);

/* Adds what so many iterations of another breakdown grew by. */
void host_breakdown_add(struct host_breakdown *sum, const struct host_breakdown *more,
                        double times);

/* Leaves out sampled time that was hidden behind the device's work: an activity keeps no larger a
 * share of the loss than it has in `gaps`, the breakdown of the longest gaps. */
void host_breakdown_limit(struct host_breakdown *breakdown, const struct host_breakdown *gaps);

#endif
