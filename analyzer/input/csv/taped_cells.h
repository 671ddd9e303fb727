/* A run of cells as it lies on a tape: this head, their lengths, and then their texts. */
#ifndef KWATCH_INPUT_CSV_TAPED_CELLS_H
#define KWATCH_INPUT_CSV_TAPED_CELLS_H

#include "analyzer/input/csv/rows.h"
#include "analyzer/input/tape.h"

#include <string.h>

struct taped_cells {
    uint32_t number; /* of their row */
    uint32_t count, text_size;
};

/* Of the cells of a row from `first` on, which may be none. */
static inline void cells_tape(struct tape *tape, const struct csv_row *row, size_t first)
{
    struct taped_cells head = {row->number, row->count - first, 0};
    const struct csv_cell *cells = row->cells + first;
    char *at = tape_extend(tape, sizeof head + head.count * sizeof(uint32_t));

    for (size_t i = 0; i < head.count; i++) {
        uint32_t length = cells[i].length;

        memcpy(at + sizeof head + i * sizeof length, &length, sizeof length);
        head.text_size += length + 1;
    }
    memcpy(at, &head, sizeof head);
    if (head.count)
        tape_add(tape, cells->text, head.text_size);
}

static inline struct taped_cells cells_head(const char *at)
{
    struct taped_cells head;

    memcpy(&head, at, sizeof head);
    return head;
}

/* Points `cells` at their texts on the tape, and returns what follows there. */
static inline const char *cells_untape(const char *at, struct csv_cell *cells)
{
    size_t count = cells_head(at).count;
    const char *lengths = at + sizeof(struct taped_cells);

    at = lengths + count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++) {
        uint32_t length;

        memcpy(&length, lengths + i * sizeof length, sizeof length);
        cells[i] = (struct csv_cell){at, length};
        at += length + 1;
    }
    return at;
}

#endif
