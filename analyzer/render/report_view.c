#include "analyzer/render/report_view.h"

#include "preload/trace/facts.h"

#include <math.h>
#include <string.h>

struct report_view report_view_of(const struct report *report)
{
    struct report_view view = {.report = report};

    for (size_t i = 0; i < report->kernels.count; i++)
        kernel_names_add(&view.names, report->kernels.items[i].name);
    for (size_t i = 0; i < report->transfers.count; i++)
        kernel_names_add(&view.names, report->transfers.items[i].name);
    for (size_t i = 0; i < report->unfinished.count; i++)
        kernel_names_add(&view.names, report->unfinished.items[i].kernel);
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = &report->findings.items[i];

        for (size_t k = 0; k < finding->kernels.count; k++)
            kernel_names_add(&view.names, finding->kernels.items[k]);
    }
    kernel_names_resolve(&view.names);
    return view;
}

void report_view_free(struct report_view *view)
{
    kernel_names_free(&view->names);
}

double number_or_nan(int64_t value)
{
    return value == TRACE_UNKNOWN ? NAN : (double)value;
}

/* The value that all the facts of this key agree on, or NULL. */
static const char *common_fact(const struct report *report, const char *key)
{
    const char *value = NULL;

    for (size_t i = 0; i < report->facts.count; i++) {
        const struct report_fact *fact = &report->facts.items[i];

        if (strcmp(fact->key, key) != 0)
            continue;
        if (value && strcmp(value, fact->value) != 0)
            return NULL;
        value = fact->value;
    }
    return value;
}

char *report_subject(const struct report *report)
{
    const char *program = common_fact(report, FACT_PROGRAM);
    const char *device = common_fact(report, FACT_NAME);

    if (program && device)
        return xasprintf("%s on %s", program, device);
    return xstrdup(program ? program : device ? device : "");
}
