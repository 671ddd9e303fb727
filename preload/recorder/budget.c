/* Launches are timed in bursts, since a wait can only be measured between neighbours. Each launch
 * starts or ends a burst by chance, so bursts cannot fall in step with the program's loop. The
 * chance of a start is set anew for each window, from how many launches the last one had. */
#include "preload/recorder/budget.h"

#include "preload/recorder/settings.h"
#include "preload/recorder/threads.h"

/* Long enough to span many rounds of a loop, short enough to follow a change of phase. */
#define WINDOW_NS 250e6
/* A longer pause earns no more: a server that wakes up must not spend what it saved while idle. */
#define LONGEST_PAUSE_NS 20000000
/* The mean launches in a burst. The first of each yields no wait, so this wastes 3% of them. */
#define BURST_LAUNCHES 32
/* Counting a launch takes this long inside a framework, which leaves the caches cold. */
#define COUNTING_NS 500
/* Bursts get the part of the budget that counting leaves, within these limits. The upper one leaves
 * the rest for long kernels; the lower one keeps the busiest program in sight. */
#define BURSTS_PART 0.5
#define LEAST_BURSTS_PART 0.125
/* Of a kernel that is nearly long enough to be timed always. */
#define SHORTER_CHANCE 0.5
#define CERTAIN UINT32_MAX

/* Threads share these loosely: a lost update only bends one window's estimate. */
static _Atomic int64_t last_launch_ns;
static _Atomic int64_t window_ns;
static _Atomic int64_t window_launches;
static _Atomic int64_t window_spent_ns;
static _Atomic uint32_t start_chance = CERTAIN;

static THREAD_LOCAL struct {
    uint64_t random;
    bool in_burst;
} self;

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

static uint32_t draw(int64_t now_ns)
{
    self.random = (self.random ? self.random : (uint64_t)now_ns) * 6364136223846793005U + 1;
    return self.random >> 32;
}

static uint32_t chance_for_duty(double duty)
{
    if (duty * (BURST_LAUNCHES + 1) >= BURST_LAUNCHES)
        return CERTAIN;
    return (uint32_t)(CERTAIN * duty / (BURST_LAUNCHES * (1 - duty)));
}

__attribute__((cold, noinline)) static void close_window(int64_t length_ns, double budget,
                                                         uint32_t cost_ns)
{
    if (!atomic_compare_exchange_strong(&window_ns, &length_ns, 0))
        return;
    double launches = (double)atomic_exchange(&window_launches, 0) + 1;
    window_spent_ns = 0;
    double budget_ns = budget * (double)length_ns;
    double part = 1 - launches * COUNTING_NS / budget_ns;
    part = part > BURSTS_PART ? BURSTS_PART : part > LEAST_BURSTS_PART ? part : LEAST_BURSTS_PART;
    start_chance = chance_for_duty(part * budget_ns / (launches * cost_ns));
}

/* Outside bursts, a launch earns its timing by its length: always if it is long, and otherwise by
 * chance. So does one that follows a long pause, as a stall does. A kernel that has not been timed
 * yet may be a long one. */
static bool pays_for_itself(const struct kernel *kernel, int64_t pause_ns, double least_ns)
{
    uint32_t typical_ns =
        kernel ? atomic_load_explicit(&kernel->typical_ns, memory_order_relaxed) : 1;
    double luck = (double)(self.random >> 16 & UINT16_MAX) / UINT16_MAX;

    return !typical_ns || typical_ns >= least_ns || (double)pause_ns >= least_ns ||
           SHORTER_CHANCE * typical_ns > luck * least_ns;
}

bool budget_admits(const struct kernel *kernel, int64_t now_ns, uint32_t cost_ns)
{
    double budget = budget_share();
    if (budget <= 0)
        return true;

    int64_t pause_ns = now_ns - last_launch_ns;
    atomic_store_explicit(&last_launch_ns, now_ns, memory_order_relaxed);
    int64_t length_ns = add(&window_ns, pause_ns < LONGEST_PAUSE_NS ? pause_ns : LONGEST_PAUSE_NS);
    if (length_ns > WINDOW_NS || window_spent_ns > budget * WINDOW_NS)
        close_window(length_ns, budget, cost_ns);

    uint32_t chance = start_chance, drawn = draw(now_ns);
    self.in_burst =
        chance == CERTAIN || (self.in_burst ? drawn >= CERTAIN / BURST_LAUNCHES : drawn < chance);
    if (pays_for_itself(kernel, pause_ns, cost_ns / ((1 - BURSTS_PART) * budget)))
        return true;
    add(&window_launches, 1);
    if (self.in_burst)
        add(&window_spent_ns, cost_ns);
    return self.in_burst;
}

void budget_observe(struct kernel *kernel, int64_t duration_ns)
{
    if (!kernel || budget_share() <= 0)
        return;
    int64_t typical_ns = kernel->typical_ns;
    typical_ns = typical_ns ? typical_ns + (duration_ns - typical_ns) / 8 : duration_ns;
    kernel->typical_ns = typical_ns < 1 ? 1 : typical_ns > UINT32_MAX ? UINT32_MAX : typical_ns;
}
