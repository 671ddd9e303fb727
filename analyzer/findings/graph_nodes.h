/* Says which of a graph's nodes a finding is about. */
#ifndef KWATCH_FINDINGS_GRAPH_NODES_H
#define KWATCH_FINDINGS_GRAPH_NODES_H

#include "analyzer/detect/symptom.h"
#include "analyzer/findings/report.h"
#include "analyzer/model/node_samples.h"

/* How the samples of a graph's nodes differ between two sets of its replays. */
struct node_evidence {
    struct node_growth growth;
    const char *kernel, *graph; /* the names of its strings */
    double excess_ns;           /* of a slow replay, timed as a whole, over a usual one */
    bool slow_first;
};

/* Both take a finding that has its kernels, its wording and its advice. This one is for replays
 * that were timed as a whole, and sets the finding's node if one kernel is to blame. */
void graph_nodes_blame(struct finding *finding, const struct node_evidence *evidence);

/* For any symptom of one run. */
void graph_nodes_describe(struct finding *finding, const struct run *run,
                          const struct symptom *symptom);

#endif
