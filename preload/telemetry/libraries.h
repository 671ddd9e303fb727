/* The versions of the GPU libraries that the process has loaded. */
#ifndef KWATCH_TELEMETRY_LIBRARIES_H
#define KWATCH_TELEMETRY_LIBRARIES_H

/* States those that are new as facts. It loads and initialises nothing, and is quick when nothing
 * was loaded since the last call. One thread at a time. */
void libraries_state(void);

/* So that they are stated again, for another trace. */
void libraries_forget(void);

#endif
