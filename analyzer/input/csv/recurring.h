/* Most rows repeat an earlier one in all but their times, so their attributes are read only once.
 */
#ifndef KWATCH_INPUT_CSV_RECURRING_H
#define KWATCH_INPUT_CSV_RECURRING_H

#include "analyzer/input/csv/attributes.h"
#include "analyzer/input/memo.h"

struct recurring_row {
    bool is_known; /* the rest is the caller's to fill in */
    uint32_t shape;
    struct trace_lane lane;
};

/* All zeros is a new one. */
struct recurring_rows {
    struct memo known; /* by the text of the cells */
    bool are_compared;
    int first_cell, last_cell;
    bool has_layout;
    size_t header_row; /* these two are what the cells were read by */
    char decimal_mark;
};

/* The entry for the table's current row, valid until the next call; or NULL if none is kept. */
struct recurring_row *recurring_find(struct recurring_rows *rows, const struct csv_table *table);
void recurring_free(struct recurring_rows *rows);

#endif
