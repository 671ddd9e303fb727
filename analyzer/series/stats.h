/* Robust statistics of timings. Values must not be NAN. With no values, the result is NAN. */
#ifndef KWATCH_SERIES_STATS_H
#define KWATCH_SERIES_STATS_H

#include <stddef.h>

/* The value of rank share * (count - 1), rounded, in linear time. Reorders the values. */
float stats_select(float *values, size_t count, double share);

/* The same, leaving the values as they are. */
float stats_quantile(const float *values, size_t count, double share);
float stats_median(const float *values, size_t count);

void stats_sort(float *values, size_t count);

#endif
