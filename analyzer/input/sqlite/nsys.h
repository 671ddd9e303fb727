/* What the parts of the reader of nsys exports share. */
#ifndef KWATCH_INPUT_SQLITE_NSYS_H
#define KWATCH_INPUT_SQLITE_NSYS_H

#include "analyzer/input/sqlite/lookup.h"

/* A global id is a machine, a process and a thread, the last two in 24 bits each. */
#define NSYS_ID_BITS 24

static inline uint32_t nsys_thread(int64_t global_id)
{
    return global_id & ((1 << NSYS_ID_BITS) - 1);
}

static inline uint32_t nsys_process(int64_t global_id)
{
    return nsys_thread(global_id >> NSYS_ID_BITS);
}

/* Each process counts its correlation ids for itself. */
static inline int64_t nsys_correlation(int64_t id, uint32_t process)
{
    return id == TRACE_UNKNOWN ? PROFILE_NO_CORRELATION : (int64_t)process << 32 | (uint32_t)id;
}

/* What an export says of the machine and its GPUs. */
void nsys_read_facts(struct database *database, struct importer *importer);

/* Its calls to CUDA and to the system, and its ranges. Old ones name no process for their work. */
void nsys_read_host(struct database *database, struct profile *profile,
                    const struct lookup *strings, bool work_has_process);

#endif
