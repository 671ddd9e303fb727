/* Says which of a graph's nodes a finding is about. */
#ifndef KWATCH_FINDINGS_GRAPH_NODES_H
#define KWATCH_FINDINGS_GRAPH_NODES_H

#include "analyzer/detect/symptom.h"
#include "analyzer/findings/report.h"

/* Once the finding has its kernels, its wording and its advice. */
void graph_nodes_describe(struct finding *finding, const struct run *run,
                          const struct symptom *symptom);

#endif
