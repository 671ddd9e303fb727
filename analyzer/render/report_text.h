/* A report for the terminal: the verdict and the findings, then the kernels. */
#ifndef KWATCH_RENDER_REPORT_TEXT_H
#define KWATCH_RENDER_REPORT_TEXT_H

#include "analyzer/render/report_view.h"

#include <stdio.h>

void report_text(const struct report_view *view, FILE *out);

/* A finding's headline after a label such as "1.", with its cost unless that is NULL; the
 * line with its first kernel; and the rest. */
void finding_headline_text(const struct finding *finding, const char *label, const char *cost,
                           FILE *out);
void finding_figures_text(const struct report_view *view, const struct finding *finding, FILE *out);
void finding_reasons_text(const struct report_view *view, const struct finding *finding, FILE *out);

void notes_text(const struct sentences *notes, FILE *out);

/* The table of kernels and transfers, or each kernel in detail. */
void kernels_text(const struct report_view *view, FILE *out);

#endif
