/* The tables of kernels and of transfers. */
#ifndef KWATCH_FINDINGS_TABLE_H
#define KWATCH_FINDINGS_TABLE_H

#include "analyzer/findings/analyze.h"

void table_fill(struct report *report, const struct run *run, const struct report_options *options);

/* Whether a kernel is one that the options ask for. */
bool table_wants(const struct report_options *options, const char *symbol);

#endif
