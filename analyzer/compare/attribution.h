/* Why the same work took another time, from the conditions under which it ran. */
#ifndef KWATCH_COMPARE_ATTRIBUTION_H
#define KWATCH_COMPARE_ATTRIBUTION_H

#include "analyzer/compare/conditions.h"

enum question {
    WHY_LEVEL,
    WHY_SPREAD,
    WHY_REPLACED, /* other kernels do the work */
    WHY_WAIT,
    WHY_GAP,
};

struct inquiry {
    enum question question;
    struct interval ratio;
    double level_ns;                     /* of a launch, on the slower side */
    const struct conditions *conditions; /* before and after */
    const struct differences *environment;
    bool reshaped; /* the sides have different launch shapes */
};

struct attribution {
    enum cause cause;
    const char *reason; /* static: a phrase, as "more registers lowered the occupancy" */
    const char *advice; /* static: what to try if it is slower; or NULL */
    double clock_ratio; /* NAN if clocks were not recorded */
    struct sentences evidence;
    struct sentences ruled_out, unknown; /* phrases */
    struct differences attributes;       /* changed or not */
};

/* The caller takes over the lists. */
struct attribution attribute(const struct inquiry *inquiry);

#endif
