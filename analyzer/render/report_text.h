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

/* "and 2 more kernels", beside those that its figures name; or NULL. The caller frees it. */
char *finding_others_text(const struct finding *finding);

void notes_text(const struct sentences *notes, FILE *out);

/* Where an iteration's time goes, and for a program that rests its slowest iterations. */
void pace_text(const struct report_view *view, FILE *out);

/* A table of one account, or of two side by side. `after` may be NULL. */
void accounts_text(const char *title, const struct account *before, const struct account *after,
                   FILE *out);

/* "18.0 ms in iteration 119 (frame 118) at 1.98 s, ...", for the caller to free; or NULL. */
char *slow_iterations_text(const struct slow_iterations *worst, size_t most);

void ranges_text(const struct report_view *view, FILE *out);
void host_text(const struct report_view *view, FILE *out);
void copies_text(const struct report_view *view, FILE *out);

/* The table of kernels and transfers, or each kernel in detail. */
void kernels_text(const struct report_view *view, FILE *out);

/* A part of the account as people read it: "waiting to start". */
const char *part_title(enum part part);

#endif
