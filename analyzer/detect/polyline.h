/* Describes a stretch of blocks by a few straight lines. */
#ifndef KWATCH_DETECT_POLYLINE_H
#define KWATCH_DETECT_POLYLINE_H

#include "analyzer/detect/blocks.h"

enum {
    MOST_LINES = 32
};

/* Each line runs from `before` at the start of block `from` to `after` at that of `until`, where
 * the next begins. */
struct polyline {
    struct ramp lines[MOST_LINES];
    size_t count;
    double left; /* the sum of squares that it does not explain */
};

/* The least-squares fit in which each further line explains `price` more of the sum of squares. */
struct polyline polyline_fit(const struct blocks *blocks, size_t first, size_t end, double price);

static inline double line_slope(const struct ramp *line)
{
    return (line->after - line->before) / (double)(line->until - line->from);
}

#endif
