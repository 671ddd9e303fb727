/* Chooses the launches to time so that timing stays within KWATCH_BUDGET. */
#ifndef KWATCH_RECORDER_BUDGET_H
#define KWATCH_RECORDER_BUDGET_H

#include "preload/recorder/kernel.h"

#include <stdbool.h>

/* KWATCH_BUDGET as a share of the run's time, or else what has been imposed; 0 for none. */
double budget_share(void);
void budget_impose(double share);

/* How long a launch is likely to take. A kernel that has not been timed yet may be a long one,
 * and NULL stands for a command whose size is not known. */
uint32_t budget_expect_kernel(const struct kernel *kernel);
uint32_t budget_expect_transfer(uint64_t bytes, bool has_host_end);

/* Whether to time a launch, given what timing one costs the app. Always true without a budget.
 * Takes no lock. */
bool budget_admits(uint32_t expected_ns, int64_t now_ns, uint32_t cost_ns);

/* Learns from a timed launch how long its kernel takes. */
void budget_observe(struct kernel *kernel, int64_t duration_ns);

#endif
