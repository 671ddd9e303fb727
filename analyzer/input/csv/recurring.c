#include "analyzer/input/csv/recurring.h"

#include <sys/param.h>

static bool is_attribute(int column)
{
    return column > COLUMN_DURATION && column != COLUMN_RECORDS && column != COLUMN_END &&
           column != COLUMN_TIMESTAMP;
}

/* The cells from the first attribute to the last lie one after another, and are one text. */
static void follow_layout(struct recurring_rows *rows, const struct csv_layout *layout)
{
    const struct csv_header *header = &layout->header;

    recurring_free(rows);
    *rows = (struct recurring_rows){
        .first_cell = CSV_MAX_CELLS,
        .last_cell = CSV_ABSENT,
        .has_layout = true,
        .header_row = header->row_number,
        .decimal_mark = layout->decimal_mark,
    };
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (is_attribute(column) && csv_header_has(header, column)) {
            rows->first_cell = MIN(rows->first_cell, header->places[column].cell);
            rows->last_cell = MAX(rows->last_cell, header->places[column].cell);
        }
    }

    int time_cell = header->places[header->key].cell;
    rows->are_compared = rows->first_cell <= rows->last_cell && !layout->syntax.rewrite &&
                         (time_cell < rows->first_cell || time_cell > rows->last_cell);
}

struct recurring_row *recurring_find(struct recurring_rows *rows, const struct csv_table *table)
{
    const struct csv_layout *layout = &table->layout;

    if (!rows->has_layout || rows->header_row != layout->header.row_number ||
        rows->decimal_mark != layout->decimal_mark)
        follow_layout(rows, layout);
    if (!rows->are_compared || (size_t)rows->last_cell >= table->row->count)
        return NULL;

    const char *text = table->row->cells[rows->first_cell].text;
    const struct csv_cell *last = &table->row->cells[rows->last_cell];
    struct tape *entry = memo_find(&rows->known, text, last->text + last->length - text);
    if (entry && !entry->size)
        tape_add(entry, &(struct recurring_row){0}, sizeof(struct recurring_row));
    return entry ? (struct recurring_row *)entry->bytes : NULL;
}

void recurring_free(struct recurring_rows *rows)
{
    memo_clear(&rows->known);
}
