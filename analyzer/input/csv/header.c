#include "analyzer/input/csv/header.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first wins a tie. That is the tab, so that a lone column keeps its decimal commas. */
#define SEPARATORS "\t,;|"
#define MAX_ROWS_ABOVE_DATA 500

/* One reading of the file's head. */
struct trial {
    const struct csv_schema *schema;
    struct csv_layout layout;
    bool has_header, has_data;
    int rows_above_data;
};

void csv_header_assign(struct csv_header *header, int column, const struct csv_row *row, int cell)
{
    struct csv_place *place = &header->places[column];

    place->cell = cell;
    place->unit = csv_title_parse(row->cells[cell].text).unit;
    snprintf(place->title, sizeof place->title, "%s", row->cells[cell].text);
    header->matches++;
}

bool csv_header_uses_cell(const struct csv_header *header, int cell)
{
    for (int column = 0; column < CSV_MAX_COLUMNS; column++)
        if (header->places[column].cell == cell)
            return true;
    return false;
}

static void match_column(struct csv_header *header, const struct csv_schema *schema, int column,
                         const struct csv_row *row, const struct csv_title *titles)
{
    const struct csv_column *wanted = &schema->columns[column];
    int best = CSV_ABSENT, best_rank = 0, twin = CSV_ABSENT;

    for (int cell = 0; cell < (int)row->count; cell++) {
        const struct csv_unit *unit = titles[cell].unit;
        int rank = csv_word_rank(wanted->stems, titles[cell].stem);

        if (rank < 0 || (unit && unit->quantity != wanted->quantity) ||
            csv_header_uses_cell(header, cell))
            continue;
        if (best == CSV_ABSENT || rank < best_rank) {
            best = cell;
            best_rank = rank;
        } else if (rank == best_rank && unit == titles[best].unit) {
            twin = cell;
        }
    }
    if (best != CSV_ABSENT)
        csv_header_assign(header, column, row, best);
    if (twin != CSV_ABSENT && !wanted->is_guess)
        snprintf(header->problem, sizeof header->problem,
                 "has two columns called \"%.48s\": rename or remove one", row->cells[twin].text);
}

bool csv_header_match(struct csv_header *header, const struct csv_schema *schema,
                      const struct csv_row *row)
{
    struct csv_title *titles = xcalloc(row->count, sizeof *titles);

    *header = (struct csv_header){.row_number = row->number, .cell_count = row->count};
    for (int column = 0; column < CSV_MAX_COLUMNS; column++)
        header->places[column].cell = CSV_ABSENT;
    for (size_t cell = 0; cell < row->count; cell++)
        titles[cell] = csv_title_parse(row->cells[cell].text);
    for (size_t column = 0; column < schema->column_count; column++)
        match_column(header, schema, column, row, titles);
    free(titles);
    header->key = schema->find_key(header, row);
    return header->key != CSV_ABSENT;
}

bool csv_header_take_units(struct csv_header *header, const struct csv_row *row)
{
    if (!csv_unit_parse(csv_header_cell(header, header->key, row).text))
        return false;
    for (size_t cell = 0; cell < row->count; cell++)
        if (strpbrk(row->cells[cell].text, "0123456789"))
            return false;
    for (int column = 0; column < CSV_MAX_COLUMNS; column++) {
        const struct csv_unit *unit = csv_unit_parse(csv_header_cell(header, column, row).text);

        if (unit)
            header->places[column].unit = unit;
    }
    return true;
}

static bool is_data(const struct csv_header *header, const struct csv_row *row)
{
    const char *key = csv_header_cell(header, header->key, row).text;
    struct csv_number number;
    int64_t unix_ns;

    return csv_number_parse(key, &number) || csv_date_parse(key, &unix_ns);
}

static char proven_decimal_mark(const struct trial *trial, const struct csv_row *row)
{
    for (size_t column = 0; column < trial->schema->column_count; column++) {
        const char *text = csv_header_cell(&trial->layout.header, column, row).text;
        struct csv_number number;

        if (trial->schema->columns[column].quantity != CSV_TEXT && strpbrk(text, ".,") &&
            csv_number_parse(text, &number) && number.decimal_mark)
            return number.decimal_mark;
    }
    return 0;
}

/* A title can look like a header. The header is the row before the data that names most columns. */
static bool try_row(void *context, const struct csv_row *row)
{
    struct trial *trial = context;
    struct csv_header *header = &trial->layout.header, candidate;

    if (trial->has_header && is_data(header, row)) {
        trial->has_data = true;
        trial->layout.decimal_mark = proven_decimal_mark(trial, row);
        return !trial->layout.decimal_mark;
    }
    if (!trial->has_data && ++trial->rows_above_data > MAX_ROWS_ABOVE_DATA)
        return false;
    if (trial->has_data || (trial->has_header && csv_header_take_units(header, row)))
        return true;
    if (csv_header_match(&candidate, trial->schema, row) &&
        (!trial->has_header || candidate.matches >= header->matches)) {
        *header = candidate;
        trial->has_header = true;
    }
    return true;
}

static struct trial try_separator(const struct input_file *file, const struct csv_schema *schema,
                                  char separator)
{
    struct trial trial = {.schema = schema, .layout.separator = separator};

    csv_rows_preview(file, separator, try_row, &trial);
    return trial;
}

static bool is_better(const struct trial *trial, const struct trial *best)
{
    const struct csv_header *ours = &trial->layout.header, *theirs = &best->layout.header;

    if (!trial->has_header || !best->has_header)
        return trial->has_header;
    if (ours->matches != theirs->matches)
        return ours->matches > theirs->matches;
    if (ours->row_number == theirs->row_number || trial->has_data == best->has_data)
        return ours->cell_count > theirs->cell_count;
    return trial->has_data;
}

bool csv_layout_find(struct csv_layout *layout, const struct csv_schema *schema,
                     struct importer *importer)
{
    struct trial best = {0};
    size_t size;
    const char *head = byte_stream_head(importer->file->bytes, &size);

    if (strlen(head) < size)
        return importer_fail(importer, "is not UTF-8 text: if it is UTF-16, save it as UTF-8");
    for (const char *separator = SEPARATORS; *separator; separator++) {
        struct trial trial = try_separator(importer->file, schema, *separator);

        if (is_better(&trial, &best))
            best = trial;
    }
    if (!best.has_data) {
        /* Titles have spaces in them, so these separate columns only when nothing else does. */
        struct trial trial = try_separator(importer->file, schema, ' ');

        if (trial.has_data && trial.layout.header.cell_count > 1)
            best = trial;
    }
    *layout = best.layout;
    if (!best.has_header)
        return importer_fail(importer, "%s", schema->no_header);
    return !*layout->header.problem || importer_fail(importer, "%s", layout->header.problem);
}
