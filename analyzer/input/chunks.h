/* Reads text in chunks, which other cores parse ahead of their turn.
 *
 * They do so on the guess that a chunk begins where a record does. Only the reader, who has seen
 * all before it, can tell. Where the guess was wrong, it parses the chunk itself. */
#ifndef KWATCH_INPUT_CHUNKS_H
#define KWATCH_INPUT_CHUNKS_H

#include "analyzer/input/importer.h"

/* Records that were parsed ahead, in a form of the reader's own. */
struct tape {
    char *bytes;
    size_t size, capacity;
};

struct chunk {
    char *bytes;
    size_t size; /* more than 0 */
    bool has_tape;
    struct tape tape;
};

struct chunk_reader {
    /* The length up to the last place where a record seems to end; 0 if there is none. */
    size_t (*cut)(const char *bytes, size_t size);
    /* On any thread. False unless the chunk is whole records with nothing wrong. */
    bool (*parse_ahead)(const void *context, struct chunk *chunk);
    /* On the caller's thread, in order. False stops the reading. */
    bool (*take)(void *context, const struct chunk *chunk);
};

/* Goes through the rest of the importer's file. The first chunk never has a tape. */
void chunks_read(struct importer *importer, const struct chunk_reader *reader, void *context);

/* Makes room at the end, to be written in place. */
static inline char *tape_extend(struct tape *tape, size_t size)
{
    while (tape->size + size > tape->capacity)
        tape->bytes = list_grow(tape->bytes, &tape->capacity, 1);
    tape->size += size;
    return tape->bytes + tape->size - size;
}

#endif
