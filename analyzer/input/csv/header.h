/* Finds a CSV file's separator and header, and which of its cells holds each wanted column. */
#ifndef KWATCH_INPUT_CSV_HEADER_H
#define KWATCH_INPUT_CSV_HEADER_H

#include "analyzer/input/csv/rows.h"
#include "analyzer/input/csv/values.h"

#define CSV_MAX_COLUMNS 40
#define CSV_ABSENT (-1)

struct csv_column {
    const char *name;  /* as kwatch writes it, or NULL if it does not */
    const char *stems; /* of the titles that it may have (csv_title), the likeliest first */
    enum csv_quantity quantity;
    bool is_guess; /* without a unit its title has other uses, so its first value must fit */
};

struct csv_header;

struct csv_schema {
    const struct csv_column *columns;
    size_t column_count;
    /* Looks over a row whose titles have been matched, and may match more. Returns the column that
     * has a number in every row of data, or CSV_ABSENT if this row is no header. */
    int (*find_key)(struct csv_header *header, const struct csv_row *row);
    const char *no_header; /* the message when no row is */
};

struct csv_header {
    size_t row_number, cell_count;
    int key;
    int matches;       /* columns that were recognised */
    char problem[400]; /* why the file is of no use, although this is its header */
    struct csv_place {
        int cell;                    /* or CSV_ABSENT */
        const struct csv_unit *unit; /* or NULL */
        char title[48];              /* as typed, for messages */
    } places[CSV_MAX_COLUMNS];
};

struct csv_layout {
    char separator;
    char decimal_mark; /* as the first rows prove it, or 0 */
    struct csv_header header;
};

/* Looks at the file's head. */
bool csv_layout_find(struct csv_layout *layout, const struct csv_schema *schema,
                     struct importer *importer);

/* False if the row is no header. */
bool csv_header_match(struct csv_header *header, const struct csv_schema *schema,
                      const struct csv_row *row);

/* Takes the units from a row that has nothing else, as nvprof writes one. False for other rows. */
bool csv_header_take_units(struct csv_header *header, const struct csv_row *row);

void csv_header_assign(struct csv_header *header, int column, const struct csv_row *row, int cell);
bool csv_header_uses_cell(const struct csv_header *header, int cell);

static inline bool csv_header_has(const struct csv_header *header, int column)
{
    return header->places[column].cell != CSV_ABSENT;
}

/* Empty if the row or the file lacks it. */
static inline struct csv_cell csv_header_cell(const struct csv_header *header, int column,
                                              const struct csv_row *row)
{
    size_t cell = header->places[column].cell;

    return cell < row->count ? row->cells[cell] : (struct csv_cell){"", 0};
}

#endif
