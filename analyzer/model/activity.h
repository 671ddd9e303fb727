/* One thing that a program's host does, at one line of the program. */
#ifndef KWATCH_MODEL_ACTIVITY_H
#define KWATCH_MODEL_ACTIVITY_H

#include "analyzer/model/vocabulary.h"
#include "analyzer/symbols/known_frames.h"
#include "analyzer/symbols/saved_stack.h"

struct activity {
    /* These are the same in every run of one program. The first leaves out the line. */
    uint64_t call_key, key;
    enum detail detail;        /* one of those of CAUSE_HOST */
    bool is_call;              /* it was counted and timed, and not sampled */
    char *name;                /* of the driver's function or the system call; may be empty */
    const struct tool *tool;   /* that it is a part of, or NULL */
    struct saved_stack *stack; /* the first that was seen, or NULL */
    int64_t first_ns;
};

struct activity activity_copy(const struct activity *activity);
void activity_free(struct activity *activity);

#endif
