#include "analyzer/model/activity.h"

#include <stdlib.h>

struct activity activity_copy(const struct activity *activity)
{
    struct activity copy = *activity;

    copy.name = xstrdup(activity->name);
    if (activity->stack)
        copy.stack = saved_stack_new(activity->stack->frames, activity->stack->depth);
    return copy;
}

void activity_free(struct activity *activity)
{
    free(activity->name);
    free(activity->stack);
}
