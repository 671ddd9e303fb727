#include "analyzer/input/csv/nvprof.h"

#include "analyzer/input/csv/columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Cuts off an ending such as " [218]", and returns where its digits are; or NULL. */
static const char *cut_number(struct csv_cell *cell, char opening, char closing)
{
    if (!cell->length || cell->text[cell->length - 1] != closing)
        return NULL;

    size_t end = cell->length - 1, at = end;
    while (at > 0 && isdigit((unsigned char)cell->text[at - 1]))
        at--;
    if (at == end || at < 2 || cell->text[at - 1] != opening || cell->text[at - 2] != ' ')
        return NULL;
    cell->length = at - 2;
    return cell->text + at;
}

bool nvprof_wrote(const struct csv_table *table)
{
    bool has_kernels = csv_table_has(table, COLUMN_STATIC_SHARED);
    bool has_copies = !csv_table_has(table, COLUMN_KIND) &&
                      !strncasecmp(csv_table_cell(table, COLUMN_KERNEL).text, "[CUDA mem", 9);

    return has_kernels || has_copies;
}

bool nvprof_read_name(const struct csv_table *table, struct csv_cell *name, uint32_t *kind)
{
    const char *copy = "[CUDA memcpy ", *fill = "[CUDA memset]";

    if (csv_table_has(table, COLUMN_STREAM) && !csv_table_cell(table, COLUMN_STREAM).length)
        return false;
    if (!strncasecmp(name->text, copy, strlen(copy))) {
        *kind = TRACE_COPY;
        name->text += strlen(copy);
        name->length = strcspn(name->text, "]");
    } else if (!strcasecmp(name->text, fill)) {
        *kind = TRACE_FILL;
        *name = (struct csv_cell){IMPORTER_FILL_NAME, strlen(IMPORTER_FILL_NAME)};
    } else {
        cut_number(name, '[', ']'); /* the launch's correlation id */
    }
    return true;
}

bool nvprof_read_device(struct csv_cell *name, uint32_t *device)
{
    const char *digits = cut_number(name, '(', ')');

    if (digits)
        *device = strtoul(digits, NULL, 10);
    return digits != NULL;
}
