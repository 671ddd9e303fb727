/* Asks the dynamic loader what the process has loaded. */
#ifndef KWATCH_TELEMETRY_LOADER_H
#define KWATCH_TELEMETRY_LOADER_H

#include <stdbool.h>
#include <stdint.h>

/* dl_iterate_phdr holds a lock that a forked child would inherit, taken, and hang on. So it is
 * called only under this one, for which fork waits. Nothing is dlopened under it. */
void loader_lock(void);
bool loader_try_lock(int64_t patience_ns);
void loader_unlock(void);

struct loader_counts {
    unsigned long long loads, unloads;
};

/* Under the lock. */
struct loader_counts loader_counts(void);

/* path has room for PATH_MAX. */
bool loader_program_path(char *path);

#endif
