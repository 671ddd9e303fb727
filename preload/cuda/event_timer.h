/* Times launches with an event before and after each. */
#ifndef KWATCH_CUDA_EVENT_TIMER_H
#define KWATCH_CUDA_EVENT_TIMER_H

#include "preload/recorder/recorder.h"

/* Around the driver's call; the first stamps it. Either may make the launch's timer one of
 * TRACE_UNTIMED_*. */
void event_timer_start(struct call *call);
void event_timer_stop(struct call *call, bool was_launched);

/* For the writer. It takes the untimed calls too, to keep each stream in order. */
void event_timer_accept(const struct call *call);
void event_timer_collect(enum collect how);

#endif
