/* The quantiles, histograms and courses that show a change. */
#ifndef KWATCH_COMPARE_PICTURE_H
#define KWATCH_COMPARE_PICTURE_H

#include "analyzer/compare/work.h"

/* Fills both sides of the change, but for their levels. */
void picture_draw(struct change *change, const struct cells cells[SIDE_COUNT], enum metric metric);

/* Of their durations. NAN if none was timed. */
double cells_median_ns(const struct cells *cells);

#endif
