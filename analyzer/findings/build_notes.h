/* What a report says of the start-up, and of kernels that were not built for speed. */
#ifndef KWATCH_FINDINGS_BUILD_NOTES_H
#define KWATCH_FINDINGS_BUILD_NOTES_H

#include "analyzer/findings/report.h"

/* Fills the report's start-up and build, and adds to its notes. */
void build_notes_add(struct report *report, const struct run *run);

#endif
