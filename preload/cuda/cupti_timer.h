/* Pairs calls with CUPTI's records of them. For the writer thread. */
#ifndef KWATCH_CUDA_CUPTI_TIMER_H
#define KWATCH_CUDA_CUPTI_TIMER_H

#include "preload/recorder/recorder.h"

void cupti_timer_accept(const struct call *call);
void cupti_timer_collect(enum collect how);

/* For any thread: whether all work had ended at the latest COLLECT_ALL. */
bool cupti_timer_is_idle(void);

/* For any thread: the app has seen the launch with this correlation end. */
void cupti_timer_note_ended(uint32_t correlation);

#endif
