/* Splits CSV text into rows of cells. Rows with nothing in them are left out. */
#ifndef KWATCH_INPUT_CSV_ROWS_H
#define KWATCH_INPUT_CSV_ROWS_H

#include "analyzer/input/importer.h"

#define CSV_MAX_CELLS 1024
#define CSV_MAX_ROW_BYTES (16u << 20) /* a few of the longest names, with every byte escaped */

struct csv_row {
    size_t number;       /* from 1, as a spreadsheet counts */
    size_t count;        /* at least 1 */
    bool is_open;        /* it is the last, and has no line end */
    bool has_open_quote; /* and it stops between quotes */
    struct csv_cell {
        const char *text; /* terminated; without quotes, or spaces at either end */
        size_t length;
    } cells[CSV_MAX_CELLS]; /* their texts lie one after another, unless the row was rewritten */
};

/* False stops the reading. */
typedef bool csv_row_taker(void *context, const struct csv_row *row);

/* As a separator: each line is one cell, and quotes mean nothing. */
#define CSV_LINES '\0'

struct csv_syntax {
    char separator; /* a space stands for any run of spaces */
    /* For text that is no table: gives the taker any number of rows for each. Or NULL. */
    bool (*rewrite)(void *context, const struct csv_row *row, csv_row_taker *take,
                    void *take_context);
    void *context;
};

/* Goes through the importer's file. */
void csv_rows_read(struct importer *importer, struct csv_syntax syntax, csv_row_taker *take,
                   void *context);

/* The same for the whole rows in the file's head, which stays unread. Nothing there is an error. */
void csv_rows_preview(const struct input_file *file, struct csv_syntax syntax, csv_row_taker *take,
                      void *context);

/* Of the space or no-break space that the text starts with; or 0. Cells lose them at both ends. */
static inline size_t csv_space_length(const char *text)
{
    return *text == ' ' ? 1 : 2 * (text[0] == '\xc2' && text[1] == '\xa0');
}

/* Empty if the row is shorter, or the index negative. */
static inline struct csv_cell csv_row_cell(const struct csv_row *row, int cell)
{
    return (size_t)cell < row->count ? row->cells[cell] : (struct csv_cell){"", 0};
}

#endif
