/* Turns an explained symptom into a finding, which no longer points into the run. */
#ifndef KWATCH_FINDINGS_FINDING_H
#define KWATCH_FINDINGS_FINDING_H

#include "analyzer/causes/explain.h"
#include "analyzer/findings/analyze.h"

/* Takes the explanation's sentences, and reorders the symptom's lists. */
struct finding finding_from(const struct run *run, struct symptom *symptom,
                            struct explanation *explanation, const struct report_options *options);

/* Gives it the line and the share of the activity that is to blame. False if there is no such line.
 */
bool finding_blame(struct finding *finding, const struct explanation *explanation);

#endif
