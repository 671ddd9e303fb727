/* Follows the NVTX ranges that the app's threads push and pop, unless another tool does. */
#ifndef KWATCH_NVTX_H
#define KWATCH_NVTX_H

/* The name of this thread's innermost range, or NULL. Names are never freed. */
const char *nvtx_range(void);

#endif
