/* Takes launches from the app's threads to the trace.
 *
 * A hook queues a call. The writer thread hands it to its source (CUDA or OpenCL), which keeps it
 * until the device's times are known and then emits a launch (emit.h). */
#ifndef KWATCH_RECORDER_H
#define KWATCH_RECORDER_H

#include "preload/recorder/kernel.h"

#include <stdalign.h>
#include <stdbool.h>

#define CALL_DETAIL_BYTES 64

struct call {
    const struct source *source;
    struct kernel *kernel; /* NULL for a copy or a fill */
    const char *range;     /* the innermost NVTX range or NULL; never freed */
    int64_t call_ns;
    uint32_t thread;
    alignas(8) unsigned char detail[CALL_DETAIL_BYTES]; /* the source's own */
};

enum collect {
    COLLECT_READY, /* every few milliseconds: emit what is cheap to get */
    COLLECT_ALL,   /* before a frame is written: emit all that has finished */
    /* The process is ending: also emit the rest, as unfinished. More calls can follow, from a
     * destructor or after a failed exec; no collect comes until one does. */
    COLLECT_FINAL,
};

/* These run on the writer thread, one at a time, and must not wait for the device. Each thread's
 * calls come in order, and the threads are merged by call time as far as they have committed. */
struct source {
    void (*accept)(const struct call *call);
    void (*collect)(enum collect how);
    bool has_only_notes; /* see recorder_begin_note() */
};

/* Starts a call, with no kernel yet, and the recorder if this is the first. NULL means that the
 * hook must just pass the call on: recording is off, a hook is already running on this thread, the
 * thread is ours, or the queue is full (which is counted). Every call ends in commit or cancel.
 * All keep errno. */
struct call *recorder_begin(const struct source *source);

/* The same for a call that stands for several launches, which all count if it is lost. */
struct call *recorder_begin_many(const struct source *source, uint32_t launches);

/* For a source whose queued calls hold the driver's memory, between begin and stamp. If the writer
 * is thousands of this thread's calls behind, waits a moment for it. */
void recorder_keep_pace(void);

/* Between begin and stamp, before work that may be slow. If the time from here to the stamp is
 * notable, it is recorded as ours. */
void recorder_expect_delay(void);

/* Between begin and stamp. The call may also be drawn for a stack, as one of these (schedule.h). */
struct stratum;
void recorder_enter_draw(struct stratum *stratum);

/* Sets call_ns and range, right before the real function. Captures a call site if one is due. */
void recorder_stamp(struct call *call);

/* Around a call that is timed outside begin and commit, so that it is not sampled as well. */
void recorder_set_in_call(bool is_in_call);

void recorder_commit(struct call *call);
void recorder_cancel(struct call *call);

/* A note is a call that launched nothing, queued after the real function has returned. It starts no
 * recording, so this gives NULL before one, and it is no lost launch if the queue is full. */
struct call *recorder_begin_note(const struct source *source);

/* In place of recorder_stamp(). Returns the stack, if the note is drawn for one (callsite.h); with
 * no stratum it never is. */
struct callsite *recorder_stamp_note(struct call *call, struct stratum *stratum, int64_t now_ns,
                                     int64_t duration_ns);

/* Whether this is one of the app's threads, and not between a begin and its commit or cancel. */
bool recorder_is_outside_hooks(void);

/* Has the writer take all queued calls and run COLLECT_ALL. Waits for a bounded time; false if
 * that was not enough. For hooks that are about to destroy what a source needs. */
bool recorder_flush(void);

/* Whether the source's hooks have any work to do in this process. It starts nothing. False in a
 * forked child if the parent used the source, whose locks and driver are then unusable. Hooks that
 * belong to no source pass NULL. */
bool recorder_is_enabled(const struct source *source);

/* Whether exit() is under way, so that a driver may be torn down before the next collect. */
bool recorder_is_ending(void);

/* Starts a detached thread of ours: it blocks signals, hooks pass its calls on, and it does not
 * keep the process alive. It shares the app's descriptors. The name has at most 15 characters. */
bool recorder_spawn(const char *name, void *(*run)(void *), void *argument);

int64_t recorder_now_ns(void);

/* Any thread may call these; they take a lock, so they are for first sights and rare events. */

/* The trace's number for the device with this identity (its UUID where it has one). */
uint32_t recorder_device(const char *identity);
void recorder_fact(int device, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says "kwatch: ..." on stderr, once for each format. Keeps errno. */
void recorder_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
