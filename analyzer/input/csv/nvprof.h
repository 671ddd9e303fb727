/* How `nvprof --print-gpu-trace --csv` spells names and devices. Its columns are in columns.c. */
#ifndef KWATCH_INPUT_CSV_NVPROF_H
#define KWATCH_INPUT_CSV_NVPROF_H

#include "analyzer/input/csv/table.h"

/* Whether the table is such a trace. */
bool nvprof_wrote(const struct csv_table *table);

/* Cuts the current row's name down to the kernel's own, or a copy's direction, and gives its kind.
 * False for rows that are no work of the device, such as API calls and page faults. */
bool nvprof_read_name(const struct csv_table *table, struct csv_cell *name, uint32_t *kind);

/* Splits "GeForce GTX 950 (0)". False for any other form. */
bool nvprof_read_device(struct csv_cell *name, uint32_t *device);

#endif
