/* Chooses between CUPTI and event pairs. */
#ifndef KWATCH_CUDA_TIMER_H
#define KWATCH_CUDA_TIMER_H

#include "preload/trace/records.h"

/* TRACE_TIMER_CUPTI or TRACE_TIMER_EVENTS. The first call chooses, and starts CUPTI. */
enum trace_timer timer_current(void);

/* Stops using CUPTI for good, leaving it ready for another client. For the app's threads. */
void timer_leave_cupti(const char *why);

/* The same for the writer, when CUPTI turns out not to work. */
void timer_abandon_cupti(const char *why);

/* Writes a change of timer into the trace, if there has been one. For the writer. */
void timer_emit_change(void);

#endif
