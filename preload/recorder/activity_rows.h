/* The writer's side of activity.h: turns timed calls into rows, and sums the short ones. */
#ifndef KWATCH_RECORDER_ACTIVITY_ROWS_H
#define KWATCH_RECORDER_ACTIVITY_ROWS_H

#include "preload/recorder/activity.h"
#include "preload/recorder/recorder.h"

/* The detail of a call. */
struct timed_call {
    const struct timed_function *function;
    struct callsite *site; /* or NULL */
    int64_t began_ns, duration_ns;
    enum call_length length;
} __attribute__((may_alias));

extern const struct source activity_source;

/* For any thread: the function has early totals, which become a row if a recording starts. */
void activity_rows_list_early(struct timed_function *function);

/* For the child of a fork. */
void activity_rows_forget(void);

#endif
