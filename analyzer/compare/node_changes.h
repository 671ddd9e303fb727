/* Finds the node behind a change in a graph whose replays both runs timed as a whole. */
#ifndef KWATCH_COMPARE_NODE_CHANGES_H
#define KWATCH_COMPARE_NODE_CHANGES_H

#include "analyzer/compare/judge.h"

/* The change has its wording, and the shift is that of a replay's level. */
void node_changes_blame(const struct judge *judge, struct finding *change,
                        const struct digest_kernel *graph, const struct shift *shift);

/* A blamed kernel is slower or faster in the table too, though few of its launches have a time. */
void node_changes_mark_table(struct comparison *comparison);

#endif
