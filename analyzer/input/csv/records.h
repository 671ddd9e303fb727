/* The tables other than launches, as they travel in a CSV: JSON in the cells of one column.
 *
 *     [{"table":"gpu_samples","time_ns":25306493,"device":0,"sm_mhz":1980}, ...]
 *
 * A field that was not recorded is left out. */
#ifndef KWATCH_INPUT_CSV_RECORDS_H
#define KWATCH_INPUT_CSV_RECORDS_H

#include "analyzer/base/json.h"
#include "analyzer/input/csv/rows.h"
#include "preload/trace/schema.h"

/* A cell is closed at this size, and the records of its batch go on in the next row. Excel holds
 * 32,767 characters in one. */
#define CSV_FULL_RECORDS_BYTES 24000

/* Writes one object. */
void csv_records_write(struct json *json, const struct trace_catalog *catalog,
                       enum trace_table_id table, const void *row);

bool csv_records_have_loss(struct csv_cell cell);

/* Adds a cell's records to the batch. False if it is malformed. */
bool csv_records_import(struct importer *importer, struct csv_cell cell);

#endif
