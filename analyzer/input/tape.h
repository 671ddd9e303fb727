/* Records that have been parsed, in a form of their reader's own. */
#ifndef KWATCH_INPUT_TAPE_H
#define KWATCH_INPUT_TAPE_H

#include "analyzer/base/memory.h"

#include <string.h>

/* All zeros is an empty one; free(tape.bytes) ends it. */
struct tape {
    char *bytes;
    size_t size, capacity;
};

/* Makes room at the end, to be written in place. */
static inline char *tape_extend(struct tape *tape, size_t size)
{
    while (tape->size + size > tape->capacity)
        tape->bytes = list_grow(tape->bytes, &tape->capacity, 1);
    tape->size += size;
    return tape->bytes + tape->size - size;
}

static inline void tape_add(struct tape *tape, const void *bytes, size_t size)
{
    if (size)
        memcpy(tape_extend(tape, size), bytes, size);
}

#endif
