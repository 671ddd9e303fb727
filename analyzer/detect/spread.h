/* Finds where a series becomes much more erratic than it was. */
#ifndef KWATCH_DETECT_SPREAD_H
#define KWATCH_DETECT_SPREAD_H

#include "analyzer/detect/episodes.h"

/* In each episode, before and after are widths, p10 to p90, and after is at least `least_width`.
 * Takes the residuals of a fit. The caller frees list.items. */
struct episodes spread_find(const float *residuals, size_t count, double least_width, size_t peers);

/* Whether values swing from low to high and back many times, and do not just bend once or twice. */
bool spread_is_erratic(const float *values, struct span span);

/* From p10 to p90. */
double spread_width(const float *values, struct span span);

#endif
