/* What is known of the process as a whole. docs/telemetry.md lists the variables that are read. */
#ifndef KWATCH_TELEMETRY_RUN_FACTS_H
#define KWATCH_TELEMETRY_RUN_FACTS_H

/* The process's rank in a parallel job, or -1. */
long run_rank(void);

/* What the processes that were started together have in common, or "". The text may be the user's
 * own, and lasts until the next call. */
const char *run_job(void);

void run_facts_state(void);

#endif
