/* Shares independent jobs among the cores. */
#ifndef KWATCH_BASE_CORES_H
#define KWATCH_BASE_CORES_H

#include <stddef.h>

/* How many cores this process may run on, but no more than `most`. */
size_t cores_usable(size_t most);

typedef void cores_job(void *context, size_t index);

/* Does the job for each index below `count`, on up to CORES_MOST_SHARING threads, of which the
 * caller's is one. Jobs begin in the order of their indexes, and all have ended on return. */
void cores_share(size_t count, cores_job *job, void *context);

#define CORES_MOST_SHARING 4 /* a job may hold a whole run in memory */

#endif
