/* A table that the rows of others refer to by id. It is held in memory, in place of a join. */
#ifndef KWATCH_INPUT_SQLITE_LOOKUP_H
#define KWATCH_INPUT_SQLITE_LOOKUP_H

#include "analyzer/input/profile.h"
#include "analyzer/input/sqlite/database.h"

struct lookup_row {
    int64_t id;
    int64_t number;
    char *text;               /* NULL if it is empty */
    uint32_t name, frame;     /* in the catalog, once needed: as it is, and as a frame's function */
    struct function function; /* if the text names a function */
};

struct lookup {
    LIST(struct lookup_row) rows; /* by id */
};

/* Takes the column "id" and these two, of which either can be "". */
struct lookup lookup_read(struct database *database, const char *table, const char *text_column,
                          const char *number_column);

/* For one that was filled by hand. */
void lookup_sort(struct lookup *lookup);

void lookup_free(struct lookup *lookup);

/* NULL if there is none. */
struct lookup_row *lookup_find(const struct lookup *lookup, int64_t id);

/* The id of its text in the catalog; 0 if that is empty. */
uint32_t lookup_name(struct lookup_row *row, struct importer *importer);

#endif
