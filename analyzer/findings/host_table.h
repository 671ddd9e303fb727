/* What the host does in a mean iteration, besides launching. */
#ifndef KWATCH_FINDINGS_HOST_TABLE_H
#define KWATCH_FINDINGS_HOST_TABLE_H

#include "analyzer/findings/report.h"
#include "analyzer/model/run.h"

void host_table_fill(struct report_iterations *pace, const struct run *run, uint32_t device,
                     bool with_call_sites);

#endif
