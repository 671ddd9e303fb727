/* One line on stderr that shows long work advancing, if stderr is a terminal. */
#ifndef KWATCH_BASE_PROGRESS_H
#define KWATCH_BASE_PROGRESS_H

#include <stdint.h>

/* Shows "ACTIVITY 42%", or "ACTIVITY 1,234" if the total is 0. Work that ends within half a
 * second shows nothing. Cheap enough for every batch, and safe from any thread. */
void progress_show(const char *activity, uint64_t done, uint64_t total);

/* Takes the line away. terminal.h, json.h and the end of a command do that themselves. */
void progress_clear(void);

#endif
