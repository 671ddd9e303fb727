/* Chooses the launches to time so that timing stays within KWATCH_BUDGET. */
#ifndef KWATCH_RECORDER_BUDGET_H
#define KWATCH_RECORDER_BUDGET_H

#include "preload/recorder/kernel.h"

#include <stdbool.h>

/* KWATCH_BUDGET as a share of the run's time, or else what has been imposed; 0 for none. */
double budget_share(void);
void budget_impose(double share);

/* Whether to time a launch, given what timing one costs the app. Always true without a budget.
 * kernel is NULL for a copy or a fill. Takes no lock. */
bool budget_admits(const struct kernel *kernel, int64_t now_ns, uint32_t cost_ns);

/* Learns from a timed launch how long its kernel takes. */
void budget_observe(struct kernel *kernel, int64_t duration_ns);

#endif
