#include "preload/recorder/lifecycle.h"

#include "preload/arguments/arguments.h"
#include "preload/callsite/callsite.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/facts.h"
#include "preload/recorder/settings.h"
#include "preload/recorder/threads.h"
#include "preload/telemetry/telemetry.h"
#include "preload/trace/facts.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* A launch during exit() registers our handler again. Threads that go on launching to the very end
 * would keep the process alive that way, so they get only this many turns. */
#define MAX_LATE_TURNS 4

READ_MOSTLY _Atomic(const struct source *) admitted_sources[MAX_SOURCES];

/* Guards admitting. The registry's lock is taken under it, and the loader's is not. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(const struct source *) used_sources[MAX_SOURCES];
static READ_MOSTLY const struct source *inherited_sources[MAX_SOURCES];
static _Atomic pid_t recording_pid; /* 0 before the start */
static READ_MOSTLY _Atomic bool has_failed;
static _Atomic pid_t exiting_thread;
static int late_turns;

static void add_source(_Atomic(const struct source *) *sources, const struct source *source)
{
    size_t i = 0;
    while (i < MAX_SOURCES - 1 && sources[i] && sources[i] != source)
        i++;
    sources[i] = source;
}

/* The child of vfork or of a bare clone runs no fork handler, and has no writer. */
bool lifecycle_request(enum collect how, int64_t patience_ns)
{
    if (!recording_pid || recording_pid != getpid() || thread_is_ours)
        return false;
    int saved_errno = errno;
    bool is_done = writer_request(how, patience_ns);
    errno = saved_errno;
    return is_done;
}

bool recorder_flush(void)
{
    return !recording_pid || lifecycle_request(COLLECT_ALL, LONGEST_WAIT_NS);
}

void lifecycle_save(void)
{
    lifecycle_request(COLLECT_FINAL, LONGEST_WAIT_NS);
}

/* Handlers run last first, and this one is registered at a source's first call, after its runtime
 * has registered its own teardown. */
static void save_at_exit(void)
{
    bool has_news = false;
    exiting_thread = gettid();
    for (size_t i = 0; i < MAX_SOURCES; i++)
        has_news |= atomic_exchange(&admitted_sources[i], NULL) != NULL;
    if (has_news)
        lifecycle_save();
}

static void reset_in_child(void)
{
    for (size_t i = 0; i < MAX_SOURCES; i++) {
        inherited_sources[i] = used_sources[i];
        admitted_sources[i] = NULL;
    }
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    recording_pid = exiting_thread = late_turns = 0;
    calls_after_fork();
    arguments_after_fork();
    threads_after_fork();
    telemetry_after_fork();
    callsite_after_fork();
}

static void register_handlers(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
    at_quick_exit(lifecycle_save);
}

/* Not with %g, which follows the app's locale. */
static void state_budget(void)
{
    long thousandths = (long)(settings()->budget * 100 * 1000 + 0.5);
    int decimals = 3;
    long fraction = thousandths % 1000;
    for (; decimals && fraction % 10 == 0; decimals--)
        fraction /= 10;
    recorder_fact(TRACE_WHOLE_RUN, FACT_BUDGET, "%ld%s%.*ld%%", thousandths / 1000,
                  decimals ? "." : "", decimals, fraction);
}

static bool start(void)
{
    settings_complain();
    facts_forget(FACT_HELD_BACK); /* a forked child has its parent's */
    facts_forget(FACT_FIRST_LAUNCH_NS);
    recorder_fact(TRACE_WHOLE_RUN, FACT_KWATCH, "%s", KWATCH_VERSION);
    if (settings()->budget > 0)
        state_budget();
    if (!writer_start()) {
        has_failed = true;
        recorder_warn("no memory or no thread is left for the recorder; nothing is recorded");
        return false;
    }
    recording_pid = getpid();
    return true;
}

static bool admit_locked(const struct source *source)
{
    for (size_t i = 0; i < MAX_SOURCES; i++)
        if (admitted_sources[i] == source)
            return true;
    if (exiting_thread && exiting_thread != gettid() && ++late_turns > MAX_LATE_TURNS)
        return false;
    add_source(used_sources, source);
    if (has_failed || (!recording_pid && !start()))
        return false;
    writer_add_source(source);
    add_source(admitted_sources, source);
    atexit(save_at_exit);
    return true;
}

bool lifecycle_admit(const struct source *source)
{
    if (!recorder_is_enabled(source))
        return false;
    int saved_errno = errno;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);

    pthread_mutex_lock(&lock);
    bool is_first = !recording_pid;
    bool is_admitted = admit_locked(source);
    pthread_mutex_unlock(&lock);
    if (is_first && is_admitted)
        telemetry_start();
    errno = saved_errno;
    return is_admitted;
}

bool recorder_is_enabled(const struct source *source)
{
    for (size_t i = 0; i < MAX_SOURCES && inherited_sources[i]; i++)
        if (inherited_sources[i] == source)
            return false;
    return !has_failed;
}

bool recorder_is_ending(void)
{
    return exiting_thread != 0;
}
