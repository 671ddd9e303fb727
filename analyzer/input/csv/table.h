/* A CSV file as rows of named columns, without the titles, comments and totals around them. */
#ifndef KWATCH_INPUT_CSV_TABLE_H
#define KWATCH_INPUT_CSV_TABLE_H

#include "analyzer/input/csv/header.h"

#define CSV_TOTAL_LABELS "total totals grandtotal"

struct csv_table {
    struct importer *importer; /* failures go there */
    const struct csv_schema *schema;
    void (*take_row)(struct csv_table *table, void *context);
    void *context;

    /* Set while reading. */
    struct csv_layout layout;
    const struct csv_row *row;
    size_t needed_cells; /* a row may stop short of columns that are not used */
    bool has_rows;
    unsigned char first_character; /* of the first row of data */
};

/* Calls take_row() for each row of data, until the importer has failed. */
void csv_table_read(struct csv_table *table);

/* A number of the current row, in the unit of the trace records. TRACE_UNKNOWN if the file lacks
 * the column or the cell is missing, and after a failure. A time can also be a date. */
int64_t csv_table_number(struct csv_table *table, int column);

/* Fails with a message that names the row, the column and the cell, which `problem` is said of. */
void csv_table_reject(struct csv_table *table, int column, const char *problem);

static inline bool csv_table_has(const struct csv_table *table, int column)
{
    return csv_header_has(&table->layout.header, column);
}

static inline struct csv_cell csv_table_cell(const struct csv_table *table, int column)
{
    return csv_header_cell(&table->layout.header, column, table->row);
}

#endif
