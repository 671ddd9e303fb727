#include "preload/callsite/schedule.h"

#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"
#include "preload/recorder/threads.h"

/* An allowance earns one part in `share` of the time that passes, starts with `start_ns`, and holds
 * at most `most_ns`. It is kept as the moment at which it was, or will be, empty. */
struct allowance {
    const int64_t share, start_ns, most_ns;
    _Atomic int64_t empty_at_ns;
};

/* Together 0.2% of the run. Only first stacks may save up much: what a program earns while it is
 * idle is spent in its next burst of work. */
static struct allowance for_firsts = {
    .share = 1000, .start_ns = 2 * MILLISECOND_NS, .most_ns = 20 * MILLISECOND_NS};
static struct allowance for_repeats = {.share = 2000};
static struct allowance for_stalls = {
    .share = 2000, .start_ns = 1 * MILLISECOND_NS, .most_ns = 1 * MILLISECOND_NS};

/* Another 0.25% for the calls that are drawn. When it runs low, what is left goes to long calls,
 * and the last of it to strata that have long had no stack. */
static struct allowance for_draws = {
    .share = 400, .start_ns = 10 * MILLISECOND_NS, .most_ns = 10 * MILLISECOND_NS};
#define RESERVED_FOR_OVERDUE_NS (2 * MILLISECOND_NS)
#define RESERVED_FOR_LONG_CALLS_NS (4 * MILLISECOND_NS)

/* One call of a stratum is drawn in each period, and every long call. A period is expected to have
 * as many calls as the last; each time that it outgrows that by this factor, another is drawn. */
#define DRAW_GROWTH 8
#define DRAW_PERIOD_NS (150 * MILLISECOND_NS)
#define OVERDUE_NS (3 * DRAW_PERIOD_NS)
#define LONG_CALL_NS (20 * MILLISECOND_NS)

/* After a kernel's first two launches, the wait grows fourfold from 0.1 s to 7 minutes. */
#define EARLY_STACKS 2
#define SHORTEST_INTERVAL_NS (100 * MILLISECOND_NS)
#define MAX_INTERVAL_GROWTHS 6

/* Shorter pauses are everyday work between launches. */
#define MIN_STALL_NS (1 * MILLISECOND_NS)

/* On a busy machine, short stalls would use up what a long one needs. */
#define LONG_STALL_NS (20 * MILLISECOND_NS)
#define RESERVED_FOR_LONG_NS (500 * MICROSECOND_NS)

/* The pause that is usual before each kernel, such as a loop's wait for the device. Kernels may
 * share a place. A pause that keeps coming is learned in ten to twenty sightings. */
#define USUAL_PAUSE_PLACES 1021
#define LEARNING_SIGHTINGS 8
static _Atomic int64_t usual_pause_ns[USUAL_PAUSE_PLACES];

static THREAD_LOCAL int64_t last_call_ns;

/* A program that takes seconds to start has earned the stacks of its first step by then. */
__attribute__((constructor)) static void start_earning(void)
{
    int64_t now_ns = recorder_now_ns();

    if (!for_firsts.empty_at_ns) {
        for_firsts.empty_at_ns = now_ns - for_firsts.start_ns * for_firsts.share;
        for_stalls.empty_at_ns = now_ns - for_stalls.start_ns * for_stalls.share;
        for_draws.empty_at_ns = now_ns - for_draws.start_ns * for_draws.share;
    }
}

static bool holds_more_than(struct allowance *allowance, int64_t reserve_ns, int64_t now_ns)
{
    return now_ns - reserve_ns * allowance->share >
           atomic_load_explicit(&allowance->empty_at_ns, memory_order_relaxed);
}

static struct allowance *allowance_of(const struct kernel *kernel)
{
    return atomic_load_explicit(&kernel->stacks_taken, memory_order_relaxed) ? &for_repeats
                                                                             : &for_firsts;
}

__attribute__((cold, noinline)) static bool is_unusual(const struct kernel *kernel,
                                                       int64_t pause_ns)
{
    _Atomic int64_t *place = &usual_pause_ns[(uintptr_t)kernel % USUAL_PAUSE_PLACES];
    int64_t usual_ns = *place;

    /* One very long pause, as at the start, must not hide the stalls that follow. */
    int64_t most_ns = 4 * (usual_ns + MIN_STALL_NS);
    int64_t counted_ns = pause_ns < most_ns ? pause_ns : most_ns;
    *place = usual_ns + (counted_ns - usual_ns) / LEARNING_SIGHTINGS;
    return pause_ns > usual_ns + usual_ns / 2;
}

bool schedule_is_due(const struct kernel *kernel, int64_t now_ns, int64_t *stall_ns)
{
    int64_t before_ns = last_call_ns, pause_ns = now_ns - before_ns;

    last_call_ns = now_ns;
    *stall_ns = 0;
    if (pause_ns >= MIN_STALL_NS && before_ns && is_unusual(kernel, pause_ns) &&
        holds_more_than(&for_stalls, pause_ns < LONG_STALL_NS ? RESERVED_FOR_LONG_NS : 0, now_ns)) {
        *stall_ns = pause_ns;
        return true;
    }
    if (!kernel || now_ns < atomic_load_explicit(&kernel->next_stack_ns, memory_order_relaxed))
        return false;
    return holds_more_than(allowance_of(kernel), 0, now_ns);
}

static void spend(struct allowance *allowance, int64_t now_ns, int64_t cost_ns)
{
    int64_t full_since_ns = now_ns - allowance->most_ns * allowance->share;

    if (allowance->empty_at_ns < full_since_ns)
        allowance->empty_at_ns = full_since_ns;
    allowance->empty_at_ns += cost_ns * allowance->share;
}

void schedule_charge(struct kernel *kernel, int64_t now_ns, int64_t stall_ns, int64_t cost_ns)
{
    spend(stall_ns ? &for_stalls : allowance_of(kernel), now_ns, cost_ns);
    if (!kernel || now_ns < kernel->next_stack_ns)
        return;

    uint32_t taken = ++kernel->stacks_taken;
    if (taken < EARLY_STACKS)
        return;
    uint32_t growths = taken - EARLY_STACKS;
    growths = growths < MAX_INTERVAL_GROWTHS ? growths : MAX_INTERVAL_GROWTHS;
    kernel->next_stack_ns = now_ns + (SHORTEST_INTERVAL_NS << 2 * growths);
}

/* At random, since any fixed rhythm could fall in step with the app's loop. */
static void choose_among(struct stratum *stratum, uint32_t after, uint32_t last)
{
    static THREAD_LOCAL uint64_t state;

    state = state * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX */
    stratum->chosen = after + 1 + (uint32_t)((state >> 32) * (last - after) >> 32);
    stratum->expected = last;
}

/* Counts the call. */
static bool is_chosen(struct stratum *stratum, int64_t now_ns)
{
    uint32_t before = atomic_load_explicit(&stratum->calls, memory_order_relaxed);

    if (now_ns >= stratum->period_ends_ns) {
        stratum->period_ends_ns = now_ns + DRAW_PERIOD_NS;
        choose_among(stratum, 0, before ? before : 1);
        before = 0;
    } else if (before >= stratum->expected) {
        choose_among(stratum, before, DRAW_GROWTH * before);
    }
    atomic_store_explicit(&stratum->calls, before + 1, memory_order_relaxed);
    return before + 1 == stratum->chosen;
}

bool schedule_draws(struct stratum *stratum, int64_t now_ns, int64_t duration_ns)
{
    bool is_long = duration_ns >= LONG_CALL_NS;

    if (!is_chosen(stratum, now_ns) && !is_long)
        return false;
    if (now_ns - stratum->drawn_ns > OVERDUE_NS)
        return holds_more_than(&for_draws, 0, now_ns);
    return holds_more_than(&for_draws,
                           is_long ? RESERVED_FOR_OVERDUE_NS : RESERVED_FOR_LONG_CALLS_NS, now_ns);
}

void schedule_charge_draw(struct stratum *stratum, int64_t now_ns, int64_t cost_ns)
{
    spend(&for_draws, now_ns, cost_ns);
    stratum->drawn_ns = now_ns;
}

void schedule_resume(int64_t now_ns)
{
    last_call_ns = now_ns;
}

void schedule_stop(void)
{
    for_firsts.empty_at_ns = for_repeats.empty_at_ns = for_stalls.empty_at_ns = INT64_MAX;
    for_draws.empty_at_ns = INT64_MAX;
}
