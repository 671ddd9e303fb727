/* One HTML file: the data as JSON, the scripts in this folder that show it, and for browsers
 * without scripts the same as plain text. */
#ifndef KWATCH_RENDER_PAGE_H
#define KWATCH_RENDER_PAGE_H

#include "analyzer/base/json.h"

extern const char page_report_script[], page_diff_script[];

/* It must stay where it is until page_end(). */
struct page {
    struct json *json; /* write the members of the data's object here */
    FILE *text;        /* and the plain text here */

    FILE *data;
    char *data_bytes, *text_bytes;
    size_t data_size, text_size;
};

void page_begin(struct page *page);

/* Whether the data so far takes less than this share of what keeps the file under 5 MB. */
bool page_has_room(struct page *page, double share);

/* Writes the file, with the script that is particular to it. */
void page_end(struct page *page, const char *script, FILE *out);

#endif
