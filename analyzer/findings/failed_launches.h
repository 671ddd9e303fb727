/* Makes findings of launches that the driver refused. They cost no time, but the work is not done.
 */
#ifndef KWATCH_FINDINGS_FAILED_LAUNCHES_H
#define KWATCH_FINDINGS_FAILED_LAUNCHES_H

#include "analyzer/findings/analyze.h"

/* Past these, a note says that there are more. */
#define MOST_FAILURES_LISTED 8

/* All but its moments, for a report or a comparison. The headline says only what fails. */
struct finding finding_of_failure(const struct failure *failure, bool with_call_site);

/* "500 launches of damp", for the caller to free. */
char *failure_subject(const struct failure *failure);

/* Adds a finding for each, or a note for probes. What got faster as they began is no finding. */
void failed_launches_add(struct report *report, const struct run *run,
                         const struct report_options *options);

#endif
