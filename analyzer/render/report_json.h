/* A report as JSON, as docs/report.md describes it. */
#ifndef KWATCH_RENDER_REPORT_JSON_H
#define KWATCH_RENDER_REPORT_JSON_H

#include "analyzer/base/json.h"
#include "analyzer/render/report_view.h"

void report_json(const struct report_view *view, FILE *out);

/* The parts, for other documents. Each writes members into an object that the caller has begun. */
void summary_json(struct json *json, const struct report_view *view); /* all but the three lists */
void finding_json(struct json *json, const struct finding *finding);  /* all but its kernels */
void whole_finding_json(struct json *json, const struct report_view *view,
                        const struct finding *finding);
void blame_json(struct json *json, const struct finding *finding); /* its node, line and share */
void kernel_json(struct json *json, const struct report_view *view,
                 const struct report_kernel *kernel);
void curve_json(struct json *json, const char *key, const struct curve *curve);
void histogram_json(struct json *json, const struct histogram *histogram);

/* A list of `what` and `ns`, of the parts that are not 0. */
void account_json(struct json *json, const char *key, const struct account *account);

void start_up_json(struct json *json, const struct start_up *start_up);

#endif
