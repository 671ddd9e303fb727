/* Charts made of block characters. */
#ifndef KWATCH_RENDER_TEXT_CHART_H
#define KWATCH_RENDER_TEXT_CHART_H

#include "analyzer/findings/report.h"

#include <stdio.h>

/* One column for each of SPARKLINE_CELLS, blank for NAN. Returns the columns taken. */
size_t sparkline_text(const double *cells_ns, FILE *out);

/* The kernel's course between two moments, with the evidence below it on the same axis. */
void course_text(const struct plot *plot, int64_t from_ns, int64_t until_ns, FILE *out);

void histogram_text(const struct histogram *histogram, FILE *out);

#endif
