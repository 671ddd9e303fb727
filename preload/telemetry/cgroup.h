/* The time for which CPU quotas have stopped this process, under cgroup v1 or v2. */
#ifndef KWATCH_TELEMETRY_CGROUP_H
#define KWATCH_TELEMETRY_CGROUP_H

#include <stdint.h>

struct cgroup;

/* root is "" outside tests. NULL if the process's CPU controller cannot be seen. */
struct cgroup *cgroup_open(const char *root);
void cgroup_close(struct cgroup *cgroup);

/* A running total over the process's group and those above it; TRACE_UNKNOWN for NULL. */
int64_t cgroup_throttled_ns(struct cgroup *cgroup, int64_t now_ns);

#endif
