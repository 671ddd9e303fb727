/* Reads memory that other threads may change or unmap, from copies that the kernel makes. For the
 * thread that samples stalls, and no other. */
#ifndef KWATCH_CALLSITE_SNAPSHOT_H
#define KWATCH_CALLSITE_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These go around a round of reads. Where the system allows no way of copying, every read fails. */
void snapshot_begin(void);
void snapshot_end(void);

/* False if any of the bytes is not readable. They may be as old as the last snapshot_forget(). */
bool snapshot_read(uintptr_t address, void *bytes, size_t size);
void snapshot_forget(void);

#endif
