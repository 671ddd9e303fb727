#include "preload/recorder/activity.h"

#include "preload/recorder/activity_rows.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/lifecycle.h"
#include "preload/recorder/quick_clock.h"
#include "preload/recorder/threads.h"

#include <unistd.h>

/* A brief call has had nothing to wait for, and a long one is worth a row of its own. */
#define LONGEST_BRIEF_NS (50 * MICROSECOND_NS)
#define LONGEST_SHORT_NS MILLISECOND_NS

/* Looking up a kernel that is loaded takes less, and needs no stack. */
#define LONGEST_LOOK_UP_NS (10 * MICROSECOND_NS)

static THREAD_LOCAL struct {
    int64_t ended_ns;
    bool is_inside;
} local;

static bool is_the_apps_own(void)
{
    return !local.is_inside && !thread_is_borrowed && recorder_is_outside_hooks();
}

int64_t activity_begin(void)
{
    if (!is_the_apps_own())
        return 0;
    local.is_inside = true;
    recorder_set_in_call(true);
    return quick_now_ns();
}

void activity_cancel(int64_t began_ns)
{
    if (!began_ns)
        return;
    local.is_inside = false;
    recorder_set_in_call(false);
}

void activity_end(struct timed_function *function, int64_t began_ns)
{
    activity_cancel(began_ns);
    if (began_ns)
        activity_record(function, began_ns);
}

__attribute__((cold, noinline)) static void add_early(struct timed_function *function,
                                                      int64_t began_ns, int64_t ended_ns)
{
    if (!function->early.count) {
        function->early.from_ns = began_ns;
        function->early.thread = (uint32_t)gettid();
    }
    function->early.until_ns = ended_ns;
    function->early.busy_ns += ended_ns - began_ns;
    function->early.count++;
    activity_rows_list_early(function);
}

static enum call_length length_of(int64_t duration_ns)
{
    if (duration_ns > LONGEST_SHORT_NS)
        return CALL_LONG;
    return duration_ns > LONGEST_BRIEF_NS ? CALL_SHORT : CALL_BRIEF;
}

void activity_record(struct timed_function *function, int64_t began_ns)
{
    if (!is_the_apps_own())
        return;
    int64_t now_ns = quick_now_ns();
    local.ended_ns = now_ns > began_ns ? now_ns : began_ns;
    if (!lifecycle_is_recording()) {
        add_early(function, began_ns, local.ended_ns);
        return;
    }

    struct call *call = recorder_begin_note(&activity_source);
    if (!call)
        return;
    struct timed_call *timed = (struct timed_call *)call->detail;
    *timed = (struct timed_call){
        .function = function, .began_ns = began_ns, .duration_ns = local.ended_ns - began_ns};
    timed->length = length_of(timed->duration_ns);
    bool is_look_up =
        function->kind == TRACE_ACTIVITY_COMPILE && timed->duration_ns < LONGEST_LOOK_UP_NS;
    timed->site = recorder_stamp_note(call, is_look_up ? NULL : &function->strata[timed->length],
                                      now_ns, timed->duration_ns);
    recorder_commit(call);
}

int64_t activity_latest_end_ns(void)
{
    return local.ended_ns;
}
