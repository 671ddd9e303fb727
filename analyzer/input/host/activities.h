/* Turns the events of a profile's threads, which nest and overlap, into activities that do not. */
#ifndef KWATCH_INPUT_HOST_ACTIVITIES_H
#define KWATCH_INPUT_HOST_ACTIVITIES_H

#include "analyzer/input/host/nesting.h"
#include "preload/trace/records.h"

#include <stdbool.h>

struct activity {
    struct thread_interval when;
    uint32_t process;
    uint32_t name;  /* string */
    uint32_t stack; /* as from host_add_stack(), or 0 */
    enum trace_activity_kind kind;
    bool is_rest; /* of an event that another has interrupted */
};

/* All zeros is an empty one. */
struct activities {
    LIST(struct activity) list;
    LIST(struct burst) bursts;
};

/* One with impossible times is left out, and so is a short sleep. */
void activities_add(struct activities *activities, const struct activity *event);

/* A call that queued work. */
void activities_note_launch(struct activities *activities, uint32_t process,
                            struct thread_interval when);

/* Leaves in the list those of the threads that launch, in the order of time. Where events overlap,
 * the time goes to the one that says most of why it was spent. */
void activities_settle(struct activities *activities);

void activities_free(struct activities *activities);

#endif
