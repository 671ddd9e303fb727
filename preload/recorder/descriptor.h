/* Keeps our descriptors apart from the app's, which may close and reuse any number. */
#ifndef KWATCH_RECORDER_DESCRIPTOR_H
#define KWATCH_RECORDER_DESCRIPTOR_H

#include <stdbool.h>

/* Gives the calling thread an empty table of its own, and so no stderr. False where the system
 * allows none: the thread then shares the app's. */
bool descriptors_make_private(void);

/* Opens under a high number, closed on exec, following no link at the path's end. A new file is
 * its owner's alone. -1 and errno on failure. */
int descriptor_open(const char *path, int flags);

#endif
