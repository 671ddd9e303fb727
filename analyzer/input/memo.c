#include "analyzer/input/memo.h"

#include "analyzer/input/input.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_TEXT_BYTES = 1 << 20, /* thousands of the names that templates make */
    LONGEST_TEXT = 1 << 16,
    /* A program repeats some kernel sooner, so such texts probably count something. */
    MOST_NEW_IN_A_ROW = 256,
    REST_BYTES = 1 << 20, /* some thirty times as much text as those */
};

struct memo_entry {
    struct tape tape;
    uint32_t length;
    uint32_t successor; /* the text that last followed it */
};

/* In a loop, a text is mostly followed by the same one, and comparing is quicker than hashing. */
static uint32_t id_of(struct memo *memo, const char *text, size_t length)
{
    uint32_t id = memo->entries.items[memo->last].successor;

    if (memo->entries.items[id].length != length ||
        memcmp(trace_catalog_string(memo->texts, id), text, length) != 0)
        id = trace_catalog_add_string(memo->texts, text, length);
    if (id == TRACE_NO_ID)
        out_of_memory();
    memo->entries.items[memo->last].successor = id;
    return memo->last = id;
}

bool memo_rests(struct memo *memo, size_t size)
{
    bool rests = memo->rest_bytes > 0;

    memo->rest_bytes -= MIN(size, memo->rest_bytes);
    return rests;
}

struct tape *memo_find(struct memo *memo, const char *text, size_t length)
{
    if (memo_rests(memo, length) || length > LONGEST_TEXT)
        return NULL;
    if (memo->new_in_a_row && trace_catalog_bytes(memo->texts) > MOST_TEXT_BYTES)
        memo_clear(memo);
    if (!memo->texts) {
        memo->texts = input_catalog_new();
        *LIST_ADD(&memo->entries) = (struct memo_entry){0}; /* a catalog begins with "" */
    }

    uint32_t id = id_of(memo, text, length);
    if (id < memo->entries.count) {
        memo->new_in_a_row = 0;
    } else {
        *LIST_ADD(&memo->entries) = (struct memo_entry){.length = length};
        memo->rest_bytes = ++memo->new_in_a_row % MOST_NEW_IN_A_ROW ? 0 : REST_BYTES;
    }
    return &memo->entries.items[id].tape;
}

void memo_clear(struct memo *memo)
{
    for (size_t i = 0; i < memo->entries.count; i++)
        free(memo->entries.items[i].tape.bytes);
    free(memo->entries.items);
    trace_catalog_free(memo->texts);
    memset(memo, 0, sizeof *memo);
}
