/* The host stacks that go with a finding about the host. */
#ifndef KWATCH_FINDINGS_STACKS_H
#define KWATCH_FINDINGS_STACKS_H

#include "analyzer/detect/symptom.h"
#include "analyzer/findings/report.h"

/* Those of the launches that ended its longest stalls, or else that of its first kernel. */
void stacks_add(struct finding *finding, const struct run *run, const struct symptom *symptom,
                const struct activity *culprit);

#endif
