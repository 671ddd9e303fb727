/* Reads text in chunks, which other cores parse ahead of their turn.
 *
 * They do so on the guess that a chunk begins where a record does. Only the reader, who has seen
 * all before it, can tell. Where the guess was wrong, it parses the chunk itself. */
#ifndef KWATCH_INPUT_CHUNKS_H
#define KWATCH_INPUT_CHUNKS_H

#include "analyzer/input/importer.h"
#include "analyzer/input/memo.h"

struct chunk {
    char *bytes;
    size_t size; /* more than 0 */
    bool has_tape;
    struct tape tape; /* the records that were parsed ahead */
    struct memo memo; /* for whoever parses it; it is passed on to later chunks */
};

struct chunk_reader {
    /* The length up to the last place where a record seems to end; 0 if there is none. */
    size_t (*cut)(const char *bytes, size_t size);
    /* On any thread. False unless the chunk is whole records with nothing wrong. */
    bool (*parse_ahead)(const void *context, struct chunk *chunk);
    /* On the caller's thread, in order. False stops the reading. */
    bool (*take)(void *context, struct chunk *chunk);
};

/* Goes through the rest of the importer's file. The first chunk never has a tape. */
void chunks_read(struct importer *importer, const struct chunk_reader *reader, void *context);

#endif
