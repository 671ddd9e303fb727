/* Counts and times the app's calls that block or are slow: waits, copies, allocations and builds.
 *
 * They start nothing. Until the first launch does, each function only keeps its totals. */
#ifndef KWATCH_RECORDER_ACTIVITY_H
#define KWATCH_RECORDER_ACTIVITY_H

#include "preload/callsite/schedule.h"

/* Calls of one function are summed and sampled only with those of a like length, so that the stack
 * of one can stand for both the count and the time of the others. */
enum call_length {
    CALL_BRIEF,
    CALL_SHORT,
    CALL_LONG,
    CALL_LENGTH_COUNT
};

/* One for each hook, all zeros but for the first two. */
struct timed_function {
    const char *symbol; /* a suffix, as in cuMemAlloc_v2, is left out of the trace */
    enum trace_activity_kind kind;
    struct stratum strata[CALL_LENGTH_COUNT];
    struct {
        _Atomic int64_t count, busy_ns, from_ns, until_ns;
        _Atomic uint32_t thread; /* of the first */
        struct timed_function *next;
        atomic_bool is_listed;
    } early; /* the calls before the recording started */
};

/* Before the real function. Returns the time, or 0 inside another such call or a launch. */
int64_t activity_begin(void);

/* After it, with what begin returned. Keeps errno. */
void activity_end(struct timed_function *function, int64_t began_ns);

/* In place of the end, for a call that turns out to be of no interest. */
void activity_cancel(int64_t began_ns);

/* In place of both, after a copy's call has been committed. */
void activity_record(struct timed_function *function, int64_t began_ns);

/* When this thread's latest such call ended, or 0. */
int64_t activity_latest_end_ns(void);

/* Yields the result of a call, and records it: TIMED(SYNC, clFinish, CL(clFinish)(queue)). */
#define TIMED(its_kind, its_symbol, call)                                         \
    ({                                                                            \
        static struct timed_function timed = {.symbol = #its_symbol,              \
                                              .kind = TRACE_ACTIVITY_##its_kind}; \
        int64_t timed_from_ns = activity_begin();                                 \
        __auto_type timed_result = (call);                                        \
        activity_end(&timed, timed_from_ns);                                      \
        timed_result;                                                             \
    })

#endif
