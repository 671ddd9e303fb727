/* The thread that drains the queues, runs the sources and builds the frames. */
#ifndef KWATCH_RECORDER_WRITER_H
#define KWATCH_RECORDER_WRITER_H

#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"

#define MAX_SOURCES 4

/* For which the app is ever held up. */
#define LONGEST_WAIT_NS (3 * SECOND_NS)

/* False if memory or threads have run out. */
bool writer_start(void);

/* From now on the source is collected. Callers take turns. */
void writer_add_source(const struct source *source);

/* Has the writer drain the queues and collect; with COLLECT_FINAL, also write. False if that took
 * too long. Safe in a signal handler. Changes errno. */
bool writer_request(enum collect how, int64_t patience_ns);

#endif
