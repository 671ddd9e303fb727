#include "preload/telemetry/sampling.h"

#include "preload/recorder/clock.h"
#include "preload/recorder/descriptor.h"
#include "preload/recorder/recorder.h"
#include "preload/recorder/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

/* A GPU takes some seconds to drop its clocks after the last kernel, which is worth seeing. */
#define IDLE_AFTER_NS (10 * SECOND_NS)
#define IDLE_PERIOD_NS SECOND_NS

/* How old a call may be that exit and fork wait for. Enough for NVML to start on most machines, so
 * that a short run gets its device's facts. */
#define CALL_PATIENCE_NS (200 * MILLISECOND_NS)

/* A minute of samples from eight threads, should the writer stop collecting. */
#define MAX_WAITING_SAMPLES 48000

static struct {
    pthread_mutex_t lock; /* guards the rest; nothing is taken under it */
    pthread_cond_t changed;
    struct trace_batch waiting;
    int64_t active_ns;
    int64_t entered_ns; /* when the newest call into a library began */
    unsigned in_library, forks_under_way;
    bool is_exiting;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static struct timespec to_timespec(int64_t ns)
{
    return (struct timespec){ns / SECOND_NS, ns % SECOND_NS};
}

/* False once the deadline has passed. */
static bool wait_until(int64_t deadline_ns)
{
    struct timespec deadline = to_timespec(deadline_ns);

    return pthread_cond_clockwait(&shared.changed, &shared.lock, CLOCK_MONOTONIC, &deadline) == 0;
}

void sampling_note_activity(void)
{
    int64_t now_ns = recorder_now_ns();

    pthread_mutex_lock(&shared.lock);
    if (now_ns - shared.active_ns > IDLE_AFTER_NS)
        pthread_cond_broadcast(&shared.changed);
    shared.active_ns = now_ns;
    pthread_mutex_unlock(&shared.lock);
}

void sampling_sleep(int64_t period_ns)
{
    int64_t began_ns = recorder_now_ns();
    struct timespec period = to_timespec(period_ns);

    nanosleep(&period, NULL);
    pthread_mutex_lock(&shared.lock);
    while (began_ns - shared.active_ns > IDLE_AFTER_NS && wait_until(began_ns + IDLE_PERIOD_NS))
        continue;
    pthread_mutex_unlock(&shared.lock);
}

bool sampling_may_open_files(void)
{
    if (descriptors_make_private())
        return true;
    recorder_warn("launches are recorded, but nothing is read from /proc or /sys, so reports name "
                  "fewer causes: that needs Linux 5.9 with close_range(), or no seccomp filter");
    return false;
}

void sampling_keep_gpu(const struct trace_gpu_sample *sample)
{
    pthread_mutex_lock(&shared.lock);
    if (shared.waiting.gpu_samples.count < MAX_WAITING_SAMPLES)
        trace_batch_add_gpu_samples(&shared.waiting, sample, 1);
    pthread_mutex_unlock(&shared.lock);
}

void sampling_keep_host(const struct trace_host_sample *sample)
{
    pthread_mutex_lock(&shared.lock);
    if (shared.waiting.host_samples.count < MAX_WAITING_SAMPLES)
        trace_batch_add_host_samples(&shared.waiting, sample, 1);
    pthread_mutex_unlock(&shared.lock);
}

void sampling_collect(struct trace_batch *batch)
{
    struct trace_batch *waiting = &shared.waiting;

    pthread_mutex_lock(&shared.lock);
    trace_batch_add_gpu_samples(batch, waiting->gpu_samples.rows, waiting->gpu_samples.count);
    trace_batch_add_host_samples(batch, waiting->host_samples.rows, waiting->host_samples.count);
    trace_batch_clear(waiting);
    pthread_mutex_unlock(&shared.lock);
}

/* An app's thread does not wait for a fork, whose handlers may need a lock that it holds. */
bool sampling_enter_library(void)
{
    pthread_mutex_lock(&shared.lock);
    while (shared.forks_under_way && thread_is_ours)
        pthread_cond_wait(&shared.changed, &shared.lock);
    bool may_enter = !shared.is_exiting;
    if (may_enter) {
        shared.in_library++;
        shared.entered_ns = recorder_now_ns();
    }
    pthread_mutex_unlock(&shared.lock);
    return may_enter;
}

void sampling_leave_library(void)
{
    pthread_mutex_lock(&shared.lock);
    shared.in_library--;
    if (shared.is_exiting || shared.forks_under_way)
        pthread_cond_broadcast(&shared.changed);
    pthread_mutex_unlock(&shared.lock);
}

static void wait_for_calls(void)
{
    while (shared.in_library && wait_until(shared.entered_ns + CALL_PATIENCE_NS))
        continue;
}

static void at_exit(void)
{
    pthread_mutex_lock(&shared.lock);
    shared.is_exiting = true;
    wait_for_calls();
    pthread_mutex_unlock(&shared.lock);
}

/* A child that calls NVML itself would hang on a lock that a sampler held at the fork. */
static void before_fork(void)
{
    if (thread_is_ours) /* NVML may start nvidia-modprobe */
        return;
    pthread_mutex_lock(&shared.lock);
    shared.forks_under_way++;
    wait_for_calls();
    pthread_mutex_unlock(&shared.lock);
}

static void after_fork_in_parent(void)
{
    if (thread_is_ours)
        return;
    pthread_mutex_lock(&shared.lock);
    shared.forks_under_way--;
    pthread_cond_broadcast(&shared.changed);
    pthread_mutex_unlock(&shared.lock);
}

static void guard_fork(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, NULL);
}

bool sampling_start_in_library(const char *name, void *(*run)(void *), void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, guard_fork);
    if (atexit(at_exit) != 0 || !sampling_enter_library())
        return false;
    if (recorder_spawn(name, run, argument))
        return true;
    sampling_leave_library();
    return false;
}

void sampling_after_fork(void)
{
    /* The samples are left behind: a sampler may have been moving them. */
    shared = (__typeof__(shared)){.lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
}
