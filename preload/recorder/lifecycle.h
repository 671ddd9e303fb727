/* Starts the recording at a source's first call, and sees it through fork and the process's end. */
#ifndef KWATCH_RECORDER_LIFECYCLE_H
#define KWATCH_RECORDER_LIFECYCLE_H

#include "preload/recorder/writer.h"

/* The sources whose calls are being recorded, and will be collected at exit. */
extern _Atomic(const struct source *) admitted_sources[MAX_SOURCES];

__attribute__((cold, noinline)) bool lifecycle_admit(const struct source *source);

/* Whether to record a call of this source. Keeps errno. */
static inline bool lifecycle_admits(const struct source *source)
{
    for (size_t i = 0; i < MAX_SOURCES; i++)
        if (atomic_load_explicit(&admitted_sources[i], memory_order_acquire) == source)
            return true;
    return lifecycle_admit(source);
}

/* Whether any source's calls are being recorded. It starts nothing. */
static inline bool lifecycle_is_recording(void)
{
    return atomic_load_explicit(&admitted_sources[0], memory_order_acquire) != NULL;
}

/* writer_request(), if this process has a writer and this thread is not ours. Keeps errno. */
bool lifecycle_request(enum collect how, int64_t patience_ns);

/* Gets all into the trace, as the process's image may be gone in a moment. Safe in a signal
 * handler and after vfork. Keeps errno. */
void lifecycle_save(void);

/* In calls.c. The one thread of a forked child forgets its queue. */
void calls_after_fork(void);

#endif
