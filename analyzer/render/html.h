/* A report or a comparison as one page that works offline. */
#ifndef KWATCH_RENDER_HTML_H
#define KWATCH_RENDER_HTML_H

#include "analyzer/render/diff_view.h"
#include "analyzer/render/report_view.h"

#include <stdio.h>

void report_html(const struct report_view *view, FILE *out);
void diff_html(const struct diff_view *view, FILE *out);

#endif
