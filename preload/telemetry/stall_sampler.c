#include "preload/telemetry/stall_sampler.h"

#include "preload/callsite/callsite.h"
#include "preload/callsite/python_stack.h"
#include "preload/callsite/snapshot.h"
#include "preload/callsite/walk_memory.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"
#include "preload/telemetry/launchers.h"
#include "preload/telemetry/loader.h"
#include "preload/telemetry/sampling.h"
#include "preload/telemetry/stall_log.h"
#include "preload/telemetry/team.h"
#include "preload/telemetry/thread_times.h"

#include <string.h>

/* Shorter pauses are the everyday work between launches. */
#define MIN_PAUSE_NS (500 * MICROSECOND_NS)

/* Launches on further devices are not sampled. */
#define MAX_DEVICES 16

/* A long pause is looked at each time that it has grown by this part, and is taken to go on as it
 * was in between. That makes 400 looks in an idle day. */
#define LOOKS_PER_PAUSE 32

/* A tick that comes later than this many periods, as after an idle spell, does not stand for the
 * time before its pause. */
#define MOST_PERIODS 4

struct device {
    struct team team;
    struct stall_run *run;
    int64_t paused_ns, looked_ns; /* of the last look */
    uint32_t worker;              /* the thread that the run is about */
};

static struct device devices[MAX_DEVICES];
static int64_t last_tick_ns;
static uintptr_t interpreter;

static bool has_stayed_asleep(const struct member *member)
{
    return thread_cpu_ns(member->thread) == member->cpu_ns;
}

static void walk_sleeper(struct stack *stack, const struct member *member)
{
    if (member->state.top.pc && loader_try_lock(0)) {
        peek_afresh();
        native_stack_walk(stack, &member->state.top, interpreter);
        loader_unlock();
    }
    python_stack_sample(stack, member->python);
    if (!has_stayed_asleep(member))
        stack_clear(stack);
}

/* The collector runs on the thread that has the GIL, and keeps that at one instruction. While
 * finalizers run, any thread can have the GIL and move on. */
static bool walk_holder(struct stack *stack, const struct python_runtime *runtime)
{
    return python_stack_sample(stack, runtime->holder) && runtime->is_collecting;
}

/* Where the worker has no frames, or none in Python, the thread that waits for it has the line. */
static void add_waiter(struct stack *stack, const struct explanation *explanation)
{
    if (!stack->depth)
        walk_sleeper(stack, &explanation->waiter);
    else if (python_stack_is_empty(explanation->worker.python))
        python_stack_sample(stack, explanation->waiter.python);
}

static void describe(struct stall_sample *sample, const struct explanation *explanation,
                     const struct python_runtime *runtime)
{
    const struct member *worker = &explanation->worker;
    bool has_gil = worker->python && worker->python == runtime->holder;

    sample->thread = explanation->launcher;
    sample->name = NULL;
    stack_clear(&sample->stack);
    if (worker->state.mode == THREAD_RUNNING) {
        sample->kind = TRACE_ACTIVITY_RUNNING;
        if (!has_gil)
            python_stack_sample(&sample->stack, worker->python);
        else if (walk_holder(&sample->stack, runtime))
            sample->kind = TRACE_ACTIVITY_GC;
    } else if (python_runtime_is_gil(runtime, worker->state.futex.address)) {
        sample->kind = TRACE_ACTIVITY_GIL;
        if (!has_gil && walk_holder(&sample->stack, runtime))
            sample->kind = TRACE_ACTIVITY_GC;
        return;
    } else {
        sample->kind = TRACE_ACTIVITY_SLEEPING;
        sample->name = worker->state.call;
        /* Without the system call, a wait for the GIL cannot be told from another. */
        if (worker->state.top.pc || !worker->python || !runtime->holder || has_gil)
            walk_sleeper(&sample->stack, worker);
    }
    if (worker->thread != explanation->waiter.thread)
        add_waiter(&sample->stack, explanation);
}

/* A thread that works for several devices is told of once. */
static bool is_told_already(const struct device *device, uint32_t worker)
{
    for (const struct device *other = devices; other < device; other++)
        if (other->run && other->worker == worker)
            return true;
    return false;
}

/* NULL if the time is accounted for otherwise. */
static const struct stall_sample *look(struct device *device, int64_t now_ns)
{
    static struct stall_sample sample;
    struct python_runtime runtime = python_runtime_read();
    struct explanation explanation;

    if (!team_explain(&device->team, &runtime, &explanation))
        return NULL;
    device->worker = explanation.worker.thread;
    int64_t launched_ns = launchers_launched_ns(device->worker);
    if (launchers_is_in_call(device->worker) || now_ns - launched_ns < MIN_PAUSE_NS ||
        is_told_already(device, device->worker))
        return NULL;
    describe(&sample, &explanation, &runtime);
    /* The frames may be from after the pause. */
    if (launchers_launched_ns(device->worker) > launched_ns)
        stack_clear(&sample.stack);
    return &sample;
}

static void end_run(struct device *device)
{
    stall_log_end(device->run);
    device->run = NULL;
}

static int64_t look_and_log(struct device *device, struct stall_tick tick)
{
    int64_t began_ns = thread_cpu_ns(THIS_THREAD);

    device->paused_ns = tick.paused_ns;
    device->looked_ns = tick.now_ns;
    snapshot_begin();
    const struct stall_sample *sample = look(device, tick.now_ns);
    snapshot_end();
    if (sample)
        device->run = stall_log_add(device->run, sample, tick);
    else
        end_run(device);
    return thread_cpu_ns(THIS_THREAD) - began_ns;
}

/* The time that a sample stands for. No tick is taken in the first moments of a pause, so one in
 * the moments after those counts twice: a stall of 2 ms would otherwise seem a quarter shorter. */
static int64_t weight_of(int64_t interval_ns, int64_t period_ns, int64_t age_ns)
{
    int64_t most_ns = age_ns > MOST_PERIODS * period_ns ? age_ns : MOST_PERIODS * period_ns;
    int64_t weight_ns = interval_ns < most_ns ? interval_ns : most_ns;

    return age_ns < 2 * MIN_PAUSE_NS ? 2 * weight_ns : weight_ns;
}

static int64_t sample_device(uint32_t number, int64_t interval_ns, int64_t period_ns)
{
    struct device *device = &devices[number];
    int64_t now_ns = recorder_now_ns() & ~NOISE_BITS;
    int64_t paused_ns = team_gather(&device->team, number, now_ns), age_ns = now_ns - paused_ns;
    struct stall_tick tick = {paused_ns, now_ns, weight_of(interval_ns, period_ns, age_ns)};
    bool is_new = paused_ns != device->paused_ns;

    if (is_new)
        end_run(device);
    if (!paused_ns || age_ns < MIN_PAUSE_NS || team_is_in_call(&device->team))
        return 0;
    if (is_new || (now_ns - device->looked_ns) * LOOKS_PER_PAUSE >= age_ns)
        return look_and_log(device, tick);
    if (device->run)
        stall_log_extend(device->run, tick);
    return 0;
}

int64_t stall_sampler_tick(int64_t period_ns)
{
    int64_t now_ns = recorder_now_ns() & ~NOISE_BITS, cost_ns = 0;
    int64_t interval_ns = now_ns - last_tick_ns;
    bool is_first = !last_tick_ns;

    last_tick_ns = now_ns;
    if (is_first || !callsite_can_walk(&interpreter))
        return 0;
    for (uint32_t number = 0; number < MAX_DEVICES; number++)
        cost_ns += sample_device(number, interval_ns, period_ns);
    return cost_ns;
}

void stall_sampler_after_fork(void)
{
    memset(devices, 0, sizeof devices);
    last_tick_ns = 0;
}
