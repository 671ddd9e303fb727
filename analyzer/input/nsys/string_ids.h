/* The table of an nsys export that holds the text of all the others. */
#ifndef KWATCH_INPUT_NSYS_STRING_IDS_H
#define KWATCH_INPUT_NSYS_STRING_IDS_H

#include "analyzer/input/nsys/database.h"
#include "analyzer/input/profile.h"

struct nsys_string {
    int64_t id;
    char *text;
    uint32_t name;        /* in the catalog, once a kernel has had it */
    enum profile_api api; /* if it names a function */
};

struct nsys_strings {
    LIST(struct nsys_string) list; /* by id */
};

void nsys_strings_read(struct nsys_strings *strings, struct database *database);
void nsys_strings_free(struct nsys_strings *strings);

/* NULL if there is none. */
struct nsys_string *nsys_strings_find(const struct nsys_strings *strings, int64_t id);

#endif
