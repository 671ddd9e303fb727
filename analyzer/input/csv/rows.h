/* Splits CSV text into rows of cells. Rows with nothing in them are left out. */
#ifndef KWATCH_INPUT_CSV_ROWS_H
#define KWATCH_INPUT_CSV_ROWS_H

#include "analyzer/input/importer.h"

#define CSV_MAX_CELLS 1024
#define CSV_MAX_ROW_BYTES (16u << 20) /* a few of the longest names, with every byte escaped */

struct csv_row {
    size_t number; /* from 1, as a spreadsheet counts */
    size_t count;  /* at least 1 */
    struct csv_cell {
        const char *text; /* terminated; without quotes, or the spaces around them */
        size_t length;
    } cells[CSV_MAX_CELLS];
};

/* False stops the reading. */
typedef bool csv_row_taker(void *context, const struct csv_row *row);

/* Goes through the importer's file. A space as the separator stands for any run of spaces. */
void csv_rows_read(struct importer *importer, char separator, csv_row_taker *take, void *context);

/* The same for the whole rows in the file's head, which stays unread. Nothing there is an error. */
void csv_rows_preview(const struct input_file *file, char separator, csv_row_taker *take,
                      void *context);

#endif
