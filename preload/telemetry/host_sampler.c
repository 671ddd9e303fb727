#include "preload/telemetry/host_sampler.h"

#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"
#include "preload/telemetry/cgroup.h"
#include "preload/telemetry/sampling.h"
#include "preload/telemetry/stall_sampler.h"
#include "preload/telemetry/thread_times.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The stalls that people notice last 10 ms and more. With many threads the period is stretched, so
 * that cost and trace size stay those of a few. */
#define PERIOD_NS (10 * MILLISECOND_NS)
#define THREADS_A_PERIOD 4

/* Past this, the thread that has been quiet for longest makes room. */
#define MAX_THREADS 64

/* A thread that has made no call for this long is no longer one that launches. */
#define FORGET_AFTER_NS (60 * SECOND_NS)

/* A thread that sleeps is still given a sample this often. */
#define MAX_SILENCE_NS SECOND_NS

/* Deep Python stacks stretch it too, so that looking at stalls takes at most a 20th of a core. */
#define REST_PER_LOOK 20

struct watched {
    uint32_t thread; /* 0 in a free place */
    int64_t called_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards watched; takes nothing */
static struct watched watched[MAX_THREADS];
static _Atomic uint32_t last_watched; /* cleared every period */

/* The sampler's own record of the thread in the same place of `watched`. */
struct history {
    struct trace_host_sample newest;
    int64_t kept_ns; /* the time of the newest sample that went to the trace */
};

void host_sampler_watch(uint32_t thread)
{
    if (thread == atomic_load_explicit(&last_watched, memory_order_relaxed))
        return;
    atomic_store_explicit(&last_watched, thread, memory_order_relaxed);

    pthread_mutex_lock(&lock);
    struct watched *place = watched;
    for (size_t i = 0; i < MAX_THREADS && place->thread != thread; i++)
        if (watched[i].thread == thread || watched[i].called_ns < place->called_ns)
            place = &watched[i];
    *place = (struct watched){thread, recorder_now_ns()};
    pthread_mutex_unlock(&lock);
    sampling_note_activity();
}

static void forget(size_t place, const struct watched *as_seen)
{
    pthread_mutex_lock(&lock);
    if (watched[place].called_ns == as_seen->called_ns)
        watched[place] = (struct watched){0};
    pthread_mutex_unlock(&lock);
}

static void keep_newest(struct history *history)
{
    if (history->kept_ns == history->newest.time_ns)
        return;
    struct trace_host_sample sample = history->newest;
    sample.time_ns &= ~NOISE_BITS;
    sample.cpu_ns &= ~NOISE_BITS;
    sample.run_queue_ns &= ~NOISE_BITS;
    sampling_keep_host(&sample);
    history->kept_ns = history->newest.time_ns;
}

/* Of a stretch in which nothing changed, only the ends are kept. False if the thread has ended. */
static bool sample_thread(uint32_t thread, struct history *history, int64_t throttled_ns)
{
    struct trace_host_sample *newest = &history->newest;
    struct trace_host_sample sample = {
        .cpu_ns = thread_cpu_ns(thread),
        .time_ns = recorder_now_ns(),
        .thread = thread,
        .throttled_ns = throttled_ns,
    };

    if (sample.cpu_ns == TRACE_UNKNOWN)
        return false;
    bool has_run = newest->thread != thread || sample.cpu_ns != newest->cpu_ns;
    bool has_changed = has_run || throttled_ns != newest->throttled_ns;
    /* The kernel adds a wait to the total when the thread gets its core. */
    sample.run_queue_ns = has_run ? thread_run_queue_ns(thread) : newest->run_queue_ns;
    if (has_changed)
        keep_newest(history);
    *newest = sample;
    if (has_changed || sample.time_ns - history->kept_ns >= MAX_SILENCE_NS)
        keep_newest(history);
    return true;
}

/* Returns how many there were. */
static size_t sample_threads(struct history *histories, struct cgroup *cgroup)
{
    int64_t now_ns = recorder_now_ns(), throttled_ns = cgroup_throttled_ns(cgroup, now_ns);
    struct watched threads[MAX_THREADS];
    size_t count = 0;

    atomic_store_explicit(&last_watched, 0, memory_order_relaxed);
    pthread_mutex_lock(&lock);
    memcpy(threads, watched, sizeof threads);
    pthread_mutex_unlock(&lock);

    for (size_t i = 0; i < MAX_THREADS; i++) {
        if (!threads[i].thread)
            continue;
        if (now_ns - threads[i].called_ns < FORGET_AFTER_NS &&
            sample_thread(threads[i].thread, &histories[i], throttled_ns))
            count++;
        else
            forget(i, &threads[i]);
    }
    return count;
}

static void *run(void *unused)
{
    struct history histories[MAX_THREADS] = {0};
    unsigned short seed[3] = {(unsigned short)recorder_now_ns()};

    (void)unused;
    if (!sampling_may_open_files())
        return NULL;
    struct cgroup *cgroup = cgroup_open("");
    for (int64_t period_ns = PERIOD_NS;;) {
        int64_t cost_ns = stall_sampler_tick(period_ns);
        int64_t count = (int64_t)sample_threads(histories, cgroup);

        period_ns = count > THREADS_A_PERIOD ? PERIOD_NS * count / THREADS_A_PERIOD : PERIOD_NS;
        if (period_ns < cost_ns * REST_PER_LOOK)
            period_ns = cost_ns * REST_PER_LOOK;
        /* At random, since a fixed period could fall in step with the app's. */
        sampling_sleep(period_ns / 2 + (int64_t)(erand48(seed) * (double)period_ns));
    }
    return NULL;
}

void host_sampler_start(void)
{
    recorder_spawn("kwatch-host", run, NULL);
}

void host_sampler_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(watched, 0, sizeof watched);
    last_watched = 0;
}
