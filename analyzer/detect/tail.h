/* Tells outliers from the tail of a heavy-tailed noise. */
#ifndef KWATCH_DETECT_TAIL_H
#define KWATCH_DETECT_TAIL_H

#include "analyzer/detect/symptom.h"

/* A launch, and how far above the usual it lies, in units of the least distance of interest. */
struct suspect {
    double distance;
    struct outlier outlier;
};

struct suspects {
    LIST(struct suspect) list;
};

/* Only launches at least this far out are needed. */
#define TAIL_NEAREST 0.25

/* The distance, 1 or more, from which on the suspects stand apart from the noise; or INFINITY. */
double tail_fence(const struct suspects *suspects);

/* Makes the suspects beyond the fence the symptom's outliers, and describes it. */
void tail_take(struct symptom *symptom, const struct suspects *suspects, double fence);

/* Completes a symptom whose outliers are listed: its figures are those of the series that lost
 * most. */
void tail_describe(struct symptom *symptom);

#endif
