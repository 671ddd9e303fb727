/* Launches are timed in bursts of whole iterations, so that each kernel of the loop is timed as
 * often as it runs there, beside its true neighbours. The next burst starts once the program has
 * earned what the last one cost. */
#include "preload/recorder/budget.h"

#include "preload/recorder/cache.h"
#include "preload/recorder/period.h"
#include "preload/recorder/settings.h"
#include "preload/recorder/threads.h"

#include <stdalign.h>

/* A longer pause earns no more: a server that wakes up must not spend what it saved while idle. */
#define LONGEST_PAUSE_NS 20000000
/* The first launch of a burst yields no wait, so this wastes 3% of them. */
#define LEAST_BURST 32
/* The first burst, before any loop is known, is paid for with this much of the program's time. */
#define ADVANCE_NS 250e6
/* Counting a launch takes this long inside a framework, which leaves the caches cold. */
#define COUNTING_NS 500
/* Bursts get the part of the budget that counting leaves, within these limits. The upper one leaves
 * the rest for long kernels; the lower one keeps the busiest program in sight. */
#define BURSTS_PART 0.5
#define LEAST_BURSTS_PART 0.125
/* Of a kernel that is nearly long enough to be timed always. */
#define SHORTER_CHANCE 0.5
/* The speeds of a fast link and of fast device memory, so that no transfer seems longer than it is.
 */
#define LINK_BYTES_PER_NS 50
#define DEVICE_BYTES_PER_NS 2000

/* Threads share this loosely: a lost update only moves the edge of a burst. */
static struct {
    alignas(CACHE_LINE_BYTES) _Atomic int64_t last_launch_ns;
    _Atomic int64_t left;                /* of this burst's launches */
    _Atomic int64_t worked_ns, launches; /* since it began */
    _Atomic int64_t owed_ns;
} burst;

static THREAD_LOCAL uint64_t random_state;

static READ_MOSTLY _Atomic double imposed;

double budget_share(void)
{
    return imposed > 0 ? imposed : settings()->budget;
}

void budget_impose(double share)
{
    imposed = share;
}

static int64_t add(_Atomic int64_t *total, int64_t amount)
{
    int64_t sum = atomic_load_explicit(total, memory_order_relaxed) + amount;
    atomic_store_explicit(total, sum, memory_order_relaxed);
    return sum;
}

/* From 0 to 1. */
static double draw(int64_t now_ns)
{
    random_state = (random_state ? random_state : (uint64_t)now_ns) * 6364136223846793005U + 1;
    return (double)(uint32_t)(random_state >> 32) / UINT32_MAX;
}

static double earned_ns(double budget_ns, int64_t launches)
{
    double left_ns = budget_ns - (double)launches * COUNTING_NS;
    double least_ns = LEAST_BURSTS_PART * budget_ns, most_ns = BURSTS_PART * budget_ns;

    return left_ns > most_ns ? most_ns : left_ns > least_ns ? left_ns : least_ns;
}

/* The debt is varied by up to a quarter, so that bursts cannot fall in step with a slower cycle. */
__attribute__((cold, noinline)) static void begin_burst(int64_t now_ns, uint32_t cost_ns)
{
    int64_t period = period_launches();
    int64_t length = period ? (LEAST_BURST + period - 1) / period * period : LEAST_BURST;

    burst.owed_ns = (int64_t)((double)(length * cost_ns) * (draw(now_ns) - 0.5) / 2);
    burst.worked_ns = burst.launches = 0;
    burst.left = length;
}

__attribute__((cold, noinline)) static void begin_first_burst(double budget, uint32_t cost_ns)
{
    burst.left = (int64_t)(budget * ADVANCE_NS / cost_ns);
    burst.owed_ns = -burst.left * cost_ns;
}

uint32_t budget_expect_kernel(const struct kernel *kernel)
{
    uint32_t typical_ns =
        kernel ? atomic_load_explicit(&kernel->typical_ns, memory_order_relaxed) : 1;
    return typical_ns ? typical_ns : UINT32_MAX;
}

uint32_t budget_expect_transfer(uint64_t bytes, bool has_host_end)
{
    uint64_t ns = bytes / (has_host_end ? LINK_BYTES_PER_NS : DEVICE_BYTES_PER_NS);
    return ns < UINT32_MAX ? (uint32_t)ns : UINT32_MAX;
}

/* Outside bursts, a launch earns its timing by its length: always if it is long, and otherwise by
 * chance. So does one that follows a long pause, as a stall does. */
static bool pays_for_itself(uint32_t expected_ns, int64_t pause_ns, double least_ns, double luck)
{
    return expected_ns >= least_ns || (double)pause_ns >= least_ns ||
           SHORTER_CHANCE * expected_ns > luck * least_ns;
}

bool budget_admits(uint32_t expected_ns, int64_t now_ns, uint32_t cost_ns)
{
    double budget = budget_share();
    if (budget <= 0)
        return true;

    int64_t before_ns = burst.last_launch_ns, pause_ns = now_ns - before_ns;
    atomic_store_explicit(&burst.last_launch_ns, now_ns, memory_order_relaxed);
    int64_t worked_ns =
        add(&burst.worked_ns, pause_ns < LONGEST_PAUSE_NS ? pause_ns : LONGEST_PAUSE_NS);
    int64_t launches = add(&burst.launches, 1);
    if (!before_ns)
        begin_first_burst(budget, cost_ns);
    else if (burst.left <= 0 &&
             earned_ns(budget * (double)worked_ns, launches) >= (double)burst.owed_ns)
        begin_burst(now_ns, cost_ns);

    bool pays = pays_for_itself(expected_ns, pause_ns, cost_ns / ((1 - BURSTS_PART) * budget),
                                draw(now_ns));
    if (burst.left <= 0)
        return pays;
    add(&burst.left, -1);
    add(&burst.owed_ns, pays ? 0 : cost_ns);
    return true;
}

void budget_observe(struct kernel *kernel, int64_t duration_ns)
{
    if (!kernel || budget_share() <= 0)
        return;
    int64_t typical_ns = kernel->typical_ns;
    typical_ns = typical_ns ? typical_ns + (duration_ns - typical_ns) / 8 : duration_ns;
    kernel->typical_ns = typical_ns < 1 ? 1 : typical_ns > UINT32_MAX ? UINT32_MAX : typical_ns;
}
