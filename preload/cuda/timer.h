/* Chooses between CUPTI and event pairs. */
#ifndef KWATCH_CUDA_TIMER_H
#define KWATCH_CUDA_TIMER_H

#include "preload/trace/records.h"

#include <stdbool.h>

/* TRACE_TIMER_CUPTI or TRACE_TIMER_EVENTS. The first call chooses, and starts CUPTI. */
enum trace_timer timer_current(void);

/* Stops using CUPTI for good, leaving it ready for another client. For the app's threads. */
void timer_leave_cupti(const char *why);

/* The same for the writer, when CUPTI turns out not to work. */
void timer_abandon_cupti(const char *why);

/* Whether a budget is set, or may yet be imposed for the sake of graphs. */
bool timer_may_have_budget(void);

/* The writer has found that CUPTI slows a loop of graphs too much. Unless KWATCH_TIMER asks for
 * CUPTI, the next replay then leaves it for events under a budget. */
void timer_note_heavy_replays(void);
void timer_before_replay(void);

/* Rules that out, for an app in which detaching CUPTI is not known to be safe. */
void timer_stay_attached(void);

/* Around an instantiation, which may turn out to rule it out. CUPTI is not detached in between. */
void timer_begin_instantiation(void);
void timer_end_instantiation(void);

/* Detaching waits for the device, so no other thread may launch or begin a capture meanwhile. */
void timer_await_detach(void);

/* Writes a change of timer into the trace, if there has been one. For the writer. */
void timer_emit_change(void);

#endif
