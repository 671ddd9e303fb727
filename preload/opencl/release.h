/* Releases our events on a thread of its own. On NVIDIA's runtime a release waits for a lock that a
 * busy app hardly ever lets go of, and the writer has other things to do. */
#ifndef KWATCH_OPENCL_RELEASE_H
#define KWATCH_OPENCL_RELEASE_H

#include "preload/opencl/api.h"

/* For the writer: hands an event over, and wakes the thread after a batch of them. */
void release_add(cl_event event);
void release_wake(void);

/* For the writer, as the process ends: the runtime is left alone when this returns. */
void release_finish(void);

/* For the app's threads, which keep out of the runtime while they wait here. Both keep errno. */
void release_wait_if_behind(void);
void release_wait_for_all(void);

#endif
