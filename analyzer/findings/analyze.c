#include "analyzer/findings/analyze.h"

#include "analyzer/findings/overview.h"
#include "analyzer/findings/table.h"

#include <math.h>

bool report_analyze(struct report *report, const struct run *run,
                    const struct report_options *options, struct error *error)
{
    (void)error;
    *report = (struct report){.sensitivity = NAN};
    overview_fill(report, run);
    table_fill(report, run, options);
    report_conclude(report);
    return true;
}
