/* Lets a thread that has just waited for its commands read and release their events itself.
 *
 * The runtime is idle then, and the events are in that thread's cache. The same calls from our own
 * threads fight the app's next launches for the runtime's locks, and cost it several times as much.
 * Whoever gets to a receipt first, that thread or the writer, takes over the event. */
#ifndef KWATCH_OPENCL_RECEIPTS_H
#define KWATCH_OPENCL_RECEIPTS_H

#include "preload/opencl/events.h"

/* For the app's threads. A ticket for the event of a command in an in-order queue; 0 for none. */
uint32_t receipt_open(const struct stream *stream, cl_event event);

/* Fills this thread's open receipts, if its latest command is complete. Keeps errno. */
void receipts_fill(void);

/* For the writer. */

enum receipt_outcome {
    RECEIPT_FILLED,   /* the event is released, and here are its times */
    RECEIPT_UNFILLED, /* the event is the writer's */
    RECEIPT_STUCK,    /* its thread has stopped halfway */
};

bool receipt_is_filled(uint32_t ticket);
enum receipt_outcome receipt_close(uint32_t ticket, struct device_times *times);

#endif
