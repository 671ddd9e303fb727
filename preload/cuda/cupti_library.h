/* Starts and stops CUPTI. */
#ifndef KWATCH_CUDA_CUPTI_LIBRARY_H
#define KWATCH_CUDA_CUPTI_LIBRARY_H

#include "preload/recorder/threads.h"

#include <stddef.h>
#include <stdint.h>

/* The id that CUPTI gave this thread's latest launch, copy or fill; its records carry the same. */
extern THREAD_LOCAL uint32_t cupti_correlation;

/* NULL, or why CUPTI cannot be used. */
const char *cupti_start(void);

/* As 13; 0 before the start and once it is detached. */
int cupti_major_attached(void);

/* Takes back all our buffers and undoes our settings. */
void cupti_stop(void);

/* A stopped CUPTI still slows each replay of a graph. This takes it out of the driver, if that is
 * safe with its release. All records must have been read, and the devices must be idle. */
void cupti_detach(void);

/* Has CUPTI fill in the times that it knows, close the buffers in use, and return those whose
 * records are complete; when forced, all. Does nothing once CUPTI is stopped. */
void cupti_flush(bool forced);

/* How many records, of any kind, CUPTI has found no room for. Each flush adds to that. */
uint64_t cupti_take_dropped(void);

/* A timestamp of a record on the trace's clock. 0 stays 0. */
int64_t cupti_time(uint64_t timestamp);

/* Steps through a returned buffer, starting from NULL. */
const void *cupti_next_record(uint8_t *buffer, size_t bytes, const void *previous);

#endif
