/* What the tables of one tool's database mean. */
#ifndef KWATCH_INPUT_SQLITE_TOOL_H
#define KWATCH_INPUT_SQLITE_TOOL_H

#include "analyzer/input/profile.h"
#include "analyzer/input/sqlite/database.h"

/* Gives the profile its work and calls, and the importer the rest. */
typedef void sqlite_reader(struct database *database, struct importer *importer,
                           struct profile *profile);

#define ROCPD_DISPATCHES "rocpd_kernel_dispatch"

sqlite_reader nsys_read, rocpd_read;

#endif
