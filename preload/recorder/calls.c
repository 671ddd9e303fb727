/* The launch path: all that the recorder does on the app's threads for each call. */
#include "preload/callsite/callsite.h"
#include "preload/nvtx/nvtx.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/lifecycle.h"
#include "preload/recorder/queue.h"
#include "preload/recorder/quick_clock.h"
#include "preload/recorder/threads.h"
#include "preload/telemetry/launchers.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* NVIDIA's OpenCL keeps 2 KB for each event. No runtime makes this many in a pause of the writer.
 */
#define MAX_CALLS_AHEAD 4096
/* A writer that is stuck for good thus costs the app 2 s in all, until the queues are full. */
#define CALLS_PER_PACE_CHECK 1024
#define PACE_PATIENCE_NS (20 * MILLISECOND_NS)

static THREAD_LOCAL struct {
    struct queue *queue;
    struct launcher *launcher; /* open while there is a queue */
    struct stratum *stratum;   /* of the call that is about to be stamped, or NULL */
    int64_t delayed_ns;
    uint32_t thread;
    bool is_in_hook, is_launch;
} local;

static pthread_key_t thread_end_key;

static void at_thread_end(void *unused)
{
    (void)unused;
    if (local.queue) {
        queue_abandon(local.queue);
        launcher_close(local.launcher);
    }
    local.queue = NULL;
}

static void make_key(void)
{
    pthread_key_create(&thread_end_key, at_thread_end);
}

__attribute__((cold, noinline)) static bool open_queue(void)
{
    int saved_errno = errno;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    local.thread = (uint32_t)gettid();
    local.queue = queue_new();
    if (local.queue)
        local.launcher = launcher_open();
    pthread_setspecific(thread_end_key, &local);
    errno = saved_errno;
    return local.queue != NULL;
}

void calls_after_fork(void)
{
    local.queue = NULL;
}

static struct entry *reserve(const struct source *source, uint32_t launches)
{
    if (source->has_only_notes ? !lifecycle_is_recording() : !lifecycle_admits(source))
        return NULL;
    struct entry *entry = local.queue || open_queue() ? queue_reserve(local.queue) : NULL;
    if (!entry)
        queues_count_overflow(launches);
    return entry;
}

void recorder_expect_delay(void)
{
    if (!local.delayed_ns)
        local.delayed_ns = quick_now_ns();
}

struct call *recorder_begin(const struct source *source)
{
    return recorder_begin_many(source, 1);
}

struct call *recorder_begin_note(const struct source *source)
{
    return recorder_begin_many(source, 0);
}

bool recorder_is_outside_hooks(void)
{
    return !local.is_in_hook && !thread_is_ours;
}

void recorder_set_in_call(bool is_in_call)
{
    if (local.queue)
        launcher_set_in_call(local.launcher, is_in_call);
}

struct call *recorder_begin_many(const struct source *source, uint32_t launches)
{
    if (!recorder_is_outside_hooks())
        return NULL;
    local.is_in_hook = true;
    local.delayed_ns = 0;
    if (!local.queue)
        recorder_expect_delay();
    struct entry *entry = reserve(source, launches);
    if (!entry) {
        local.is_in_hook = false;
        return NULL;
    }
    local.is_launch = launches > 0;
    launcher_set_in_call(local.launcher, true);
    entry->call.source = source;
    entry->call.kernel = NULL;
    entry->call.thread = local.thread;
    return &entry->call;
}

void recorder_keep_pace(void)
{
    uint64_t count = atomic_load_explicit(&local.queue->committed, memory_order_relaxed);
    if (count % CALLS_PER_PACE_CHECK == 0 && count - local.queue->drained > MAX_CALLS_AHEAD)
        lifecycle_request(COLLECT_ALL, PACE_PATIENCE_NS);
}

void recorder_enter_draw(struct stratum *stratum)
{
    local.stratum = stratum;
}

void recorder_stamp(struct call *call)
{
    call->range = nvtx_range();
    call->call_ns = quick_now_ns();
    struct callsite *site = callsite_capture(call->kernel, call->call_ns);
    if (local.stratum && !site)
        site = callsite_draw(local.stratum, call->kernel, call->call_ns, 0);
    local.stratum = NULL;
    if (site) {
        local.delayed_ns = local.delayed_ns ? local.delayed_ns : call->call_ns;
        call->call_ns = quick_now_ns();
        callsite_submit(site, call->thread, call->call_ns);
    }
}

struct callsite *recorder_stamp_note(struct call *call, struct stratum *stratum, int64_t now_ns,
                                     int64_t duration_ns)
{
    struct callsite *site =
        stratum ? callsite_draw(stratum, call->kernel, now_ns, duration_ns) : NULL;

    local.delayed_ns = site ? now_ns : 0;
    call->call_ns = site ? quick_now_ns() : now_ns;
    return site;
}

void recorder_commit(struct call *call)
{
    struct entry *entry = (struct entry *)call;
    entry->delayed_ns = local.delayed_ns;
    entry->ended_ns = quick_now_ns();
    if (local.is_launch)
        launcher_set_launched(local.launcher, entry->ended_ns);
    launcher_set_in_call(local.launcher, false);
    /* There is no queue in a child that the real function forked. */
    if (local.queue)
        queue_commit(local.queue);
    local.is_in_hook = false;
}

void recorder_cancel(struct call *call)
{
    (void)call;
    launcher_set_in_call(local.launcher, false);
    local.is_in_hook = false;
}
