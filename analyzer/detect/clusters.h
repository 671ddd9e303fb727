/* Tells whether values gather at separate levels. */
#ifndef KWATCH_DETECT_CLUSTERS_H
#define KWATCH_DETECT_CLUSTERS_H

#include "analyzer/detect/symptom.h"

struct clusters {
    size_t count;               /* 1 if the values are not separate */
    double levels[MOST_LEVELS]; /* rising */
    double split;               /* between the lowest level and the next */
};

/* Levels closer than `least` are one. */
struct clusters clusters_of(const float *values, size_t count, double least);

#endif
