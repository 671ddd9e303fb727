#include "analyzer/ranks/ranks.h"

bool ranks_analyze(struct report *report, const struct recordings *recordings,
                   const struct run_options *run_options,
                   const struct report_options *report_options, struct error *error)
{
    struct trace_catalog *catalog = trace_catalog_new();
    struct run run;

    if (!catalog)
        out_of_memory();
    bool done =
        recordings->list.count == 1
            ? run_read(&run, run_source_of(recordings->list.items, catalog), run_options, error)
            : error_set(error, "name one recording at a time");
    if (done) {
        done = report_analyze(report, &run, report_options, error);
        run_free(&run);
    }
    trace_catalog_free(catalog);
    return done;
}
