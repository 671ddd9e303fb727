/* Remembers what was made of a text. Most of a profile or a table of timings is text that came
 * before, such as a kernel's name and shape, and that need be parsed only once. */
#ifndef KWATCH_INPUT_MEMO_H
#define KWATCH_INPUT_MEMO_H

#include "analyzer/input/tape.h"

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a new one. */
struct memo {
    struct trace_catalog *texts;
    LIST(struct memo_entry) entries; /* by those */
    uint32_t last;                   /* that was found */
    uint32_t new_in_a_row;
    size_t rest_bytes; /* of text that is still to be passed over */
};

/* The tape for a text, valid until the next call. It is empty until the caller writes to it. NULL
 * if the text is not kept: it is very long, or the memo rests. */
struct tape *memo_find(struct memo *memo, const char *text, size_t length);

/* It rests for a while when texts do not recur. If so, `size` more bytes count as passed over. */
bool memo_rests(struct memo *memo, size_t size);

/* Empties it and frees its memory. It can be used on. */
void memo_clear(struct memo *memo);

#endif
