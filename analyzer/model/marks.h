/* Finds the program's loop in consecutive launches: a kernel or a copy that marks each iteration.
 */
#ifndef KWATCH_MODEL_MARKS_H
#define KWATCH_MODEL_MARKS_H

#include "analyzer/base/memory.h"
#include "analyzer/model/turn.h"

/* Where iterations begin, as indexes of turns. */
struct boundaries {
    LIST(uint32_t) list;
};

/* Remembers the loops of one device. All zeros is a new one. */
struct marks {
    LIST(struct name_record) names; /* by string */
    uint32_t last_mark;             /* one more than its name */
    uint32_t loops;
};

/* Adds a boundary at each mark, and returns the loop's number: that of an earlier call if it is the
 * same loop. LOOP_SLICES if there is none. All names are below `name_count`. */
uint32_t marks_find(struct marks *marks, const struct turn *turns, size_t count, size_t name_count,
                    struct boundaries *boundaries);

/* From here on, no loop is one of those so far. */
void marks_forget(struct marks *marks);

void marks_free(struct marks *marks);

#endif
