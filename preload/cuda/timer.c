#include "preload/cuda/timer.h"

#include "preload/cuda/cupti_library.h"
#include "preload/cuda/cupti_timer.h"
#include "preload/cuda/host_hooks.h"
#include "preload/recorder/budget.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/emit.h"
#include "preload/recorder/environment.h"
#include "preload/recorder/recorder.h"
#include "preload/recorder/settings.h"
#include "preload/recorder/threads.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* Starting CUPTI needs the dynamic loader's lock, which a thread that waits for the start may be
 * holding. So it gives up after this long, and uses events meanwhile. */
#define START_PATIENCE_NS (2 * SECOND_NS)

/* For work that is queued to end. The device is busy meanwhile, so the app loses little. */
#define IDLE_PATIENCE_NS (SECOND_NS / 4)
#define REPLAYS_BUDGET 0.01

#define UNDECIDED TRACE_TIMER_IMPORTED

/* Held while CUPTI starts or stops. Recursive, in case CUPTI calls its own functions, which we
 * hook. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool is_switching;
static READ_MOSTLY _Atomic(enum trace_timer) current = UNDECIDED;
static _Atomic pid_t owner; /* of the CUPTI that we started: it hangs in a forked child */

static atomic_bool has_heavy_replays, must_stay_attached;
static READ_MOSTLY atomic_bool is_detaching;
static atomic_int instantiations; /* under way */

static int64_t change_ns, held_from_ns;
static _Atomic int64_t held_until_ns; /* the change held the app up; 0 once that is in the trace */
static _Atomic(const char *) change_reason;

/* Nsight Systems, Nsight Compute and compute-sanitizer get into a process this way. */
static bool is_under_another_tool(void)
{
    const char *path = environment_find("CUDA_INJECTION64_PATH");
    return (path && *path) || environment_find("NV_COMPUTE_PROFILER_PERFWORKS_DIR") ||
           environment_find("NV_SANITIZER_INJECTION_PORT_BASE");
}

static enum trace_timer choose(void)
{
    const struct settings *wanted = settings();
    const char *obstacle;

    if (wanted->timer == TIMER_EVENTS)
        return TRACE_TIMER_EVENTS;
    if (wanted->budget > 0) /* CUPTI slows launches even while it is switched off */
        obstacle = "KWATCH_BUDGET is set";
    else if (is_under_another_tool())
        obstacle = "another profiler is attached";
    else if (!(obstacle = cupti_start()))
        return TRACE_TIMER_CUPTI;

    if (wanted->timer == TIMER_CUPTI)
        recorder_warn("timing with events instead of CUPTI: %s", obstacle);
    return TRACE_TIMER_EVENTS;
}

__attribute__((cold, noinline)) static enum trace_timer choose_once(void)
{
    if (!lock_within(&lock, START_PATIENCE_NS))
        return TRACE_TIMER_EVENTS;

    if (current == UNDECIDED) {
        int saved_errno = errno;
        owner = getpid();
        is_switching = thread_is_borrowed = true;
        current = choose();
        is_switching = thread_is_borrowed = false;
        errno = saved_errno;
    }
    pthread_mutex_unlock(&lock);
    return current;
}

void timer_await_detach(void)
{
    if (is_detaching && owner == getpid() && lock_within(&lock, START_PATIENCE_NS))
        pthread_mutex_unlock(&lock);
}

enum trace_timer timer_current(void)
{
    timer_await_detach();

    enum trace_timer timer = current;
    return timer == UNDECIDED ? choose_once() : timer;
}

/* The lock is held. Returns whether CUPTI had been in use. Events begin only once it has stopped,
 * or other threads' launches would be recorded by both. */
static bool switch_to_events(const char *why)
{
    bool was_cupti = current == TRACE_TIMER_CUPTI;

    if (was_cupti) {
        is_switching = true;
        cupti_stop();
        is_switching = false;
        change_ns = recorder_now_ns();
        change_reason = why;
    }
    current = TRACE_TIMER_EVENTS;
    return was_cupti;
}

void timer_leave_cupti(const char *why)
{
    if ((current == TRACE_TIMER_EVENTS && !is_detaching) || (owner && owner != getpid()) ||
        !lock_within(&lock, START_PATIENCE_NS))
        return;
    bool was_cupti = !is_switching && switch_to_events(why);
    pthread_mutex_unlock(&lock);
    /* Our last records point into CUPTI's memory, which the new client may free. */
    if (was_cupti)
        recorder_flush();
}

void timer_abandon_cupti(const char *why)
{
    if (current != TRACE_TIMER_CUPTI || pthread_mutex_trylock(&lock))
        return;
    recorder_warn("timing with events from here on: %s", why);
    switch_to_events(why);
    pthread_mutex_unlock(&lock);
}

bool timer_may_have_budget(void)
{
    return budget_share() > 0 ||
           (current == TRACE_TIMER_CUPTI && settings()->timer == TIMER_AUTO && !must_stay_attached);
}

void timer_stay_attached(void)
{
    must_stay_attached = true;
}

void timer_begin_instantiation(void)
{
    instantiations++;
    timer_await_detach();
}

void timer_end_instantiation(void)
{
    instantiations--;
}

static bool is_building_graphs(void)
{
    return captures_are_open() || instantiations > 0;
}

void timer_note_heavy_replays(void)
{
    has_heavy_replays = settings()->timer == TIMER_AUTO && !must_stay_attached;
}

static bool await_idle(void)
{
    for (int64_t until_ns = recorder_now_ns() + IDLE_PATIENCE_NS;
         recorder_flush() && recorder_now_ns() < until_ns; usleep(1000))
        if (cupti_timer_is_idle())
            return true;
    return false;
}

/* The lock is held. Detaching waits for the devices, and so for good if a kernel never ends. */
static void leave_for_replays(void)
{
    bool is_idle = await_idle();

    budget_impose(REPLAYS_BUDGET);
    if (switch_to_events("timing each kernel of its graphs slowed the program") &&
        recorder_flush() && is_idle) {
        is_switching = thread_is_borrowed = true;
        cupti_detach();
        is_switching = thread_is_borrowed = false;
    }
}

void timer_before_replay(void)
{
    if (!has_heavy_replays || !recorder_is_outside_hooks() || is_building_graphs() ||
        pthread_mutex_trylock(&lock))
        return;

    int saved_errno = errno;
    is_detaching = true; /* first, so that building a graph either is seen here or waits */
    if (!is_building_graphs() && atomic_exchange(&has_heavy_replays, false) &&
        !must_stay_attached && current == TRACE_TIMER_CUPTI) {
        int64_t from_ns = recorder_now_ns();
        leave_for_replays();
        held_from_ns = from_ns;
        held_until_ns = recorder_now_ns();
    }
    is_detaching = false;
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

void timer_emit_change(void)
{
    const char *why = change_reason ? atomic_exchange(&change_reason, NULL) : NULL;
    if (why)
        emit_span(TRACE_SPAN_TIMER_CHANGE, change_ns, 0, 0, why);

    int64_t until_ns = held_until_ns ? atomic_exchange(&held_until_ns, 0) : 0;
    if (until_ns)
        emit_span(TRACE_SPAN_RECORDER, held_from_ns, until_ns - held_from_ns, 0, NULL);
}
