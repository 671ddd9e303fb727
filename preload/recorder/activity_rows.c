#include "preload/recorder/activity_rows.h"

#include "preload/recorder/clock.h"
#include "preload/recorder/emit.h"

#include <assert.h>

static_assert(sizeof(struct timed_call) <= CALL_DETAIL_BYTES, "a timed call must fit in a call");

/* A sum reaches over about one step of a usual program. */
#define REACH_NS (20 * MILLISECOND_NS)
/* After each so many rows of a frame the reach doubles, and long calls are summed too. */
#define ROWS_PER_DOUBLING 512
#define MOST_SUMS 256

/* Calls of one function, length and thread. The stack of any one stands for all. */
static struct sum {
    struct timed_call first;
    int64_t until_ns, busy_ns, count;
    int64_t stack_ns; /* when the call with the stack began */
    uint32_t thread;
} sums[MOST_SUMS];
static size_t sum_count;

static _Atomic(struct timed_function *) early_functions;

void activity_rows_list_early(struct timed_function *function)
{
    if (atomic_exchange(&function->early.is_listed, true))
        return;
    function->early.next = early_functions;
    while (!atomic_compare_exchange_weak(&early_functions, &function->early.next, function))
        continue;
}

void activity_rows_forget(void)
{
    sum_count = 0;
}

static void emit_sum(const struct sum *sum)
{
    const struct trace_activity row = {
        .time_ns = sum->first.began_ns,
        .duration_ns = sum->until_ns - sum->first.began_ns,
        .busy_ns = sum->busy_ns,
        .count = sum->count,
        .kind = sum->first.function->kind,
        .thread = sum->thread,
        .stack_ns = sum->stack_ns,
    };
    emit_activity(row, sum->first.function->symbol, sum->first.site);
}

static void emit_early(void)
{
    for (struct timed_function *function = atomic_exchange(&early_functions, NULL), *next; function;
         function = next) {
        next = function->early.next;
        function->early.is_listed = false;
        struct sum sum = {
            .first = {.function = function, .began_ns = function->early.from_ns},
            .thread = function->early.thread,
            .count = atomic_exchange(&function->early.count, 0),
            .busy_ns = atomic_exchange(&function->early.busy_ns, 0),
            .until_ns = function->early.until_ns,
        };
        /* Threads may have called side by side. */
        if (sum.until_ns < sum.first.began_ns + sum.busy_ns)
            sum.until_ns = sum.first.began_ns + sum.busy_ns;
        if (sum.count)
            emit_sum(&sum);
    }
}

static unsigned doublings(void)
{
    return emit_activity_count() / ROWS_PER_DOUBLING;
}

static void close_sum(struct sum *sum)
{
    emit_sum(sum);
    *sum = sums[--sum_count];
}

static struct sum *find_sum(const struct timed_call *timed, uint32_t thread)
{
    for (struct sum *sum = sums; sum < sums + sum_count; sum++)
        if (sum->first.function == timed->function && sum->first.length == timed->length &&
            sum->thread == thread)
            return sum;
    return NULL;
}

static void accept_call(const struct call *call)
{
    const struct timed_call *timed = (const struct timed_call *)call->detail;
    const int64_t until_ns = timed->began_ns + timed->duration_ns;
    const struct sum alone = {*timed, until_ns,        timed->duration_ns,
                              1,      timed->began_ns, call->thread};

    if (timed->length == CALL_LONG && !doublings()) {
        emit_sum(&alone);
        return;
    }
    struct sum *sum = find_sum(timed, call->thread);
    if (sum && until_ns - sum->first.began_ns <= REACH_NS << doublings() &&
        !(timed->site && sum->first.site)) {
        if (timed->site) {
            sum->first.site = timed->site;
            sum->stack_ns = timed->began_ns;
        }
        sum->until_ns = until_ns;
        sum->busy_ns += timed->duration_ns;
        sum->count++;
        return;
    }
    if (sum || sum_count == MOST_SUMS)
        close_sum(sum ? sum : sums);
    sums[sum_count++] = alone;
}

static void collect(enum collect how)
{
    int64_t now_ns = recorder_now_ns();

    emit_early();
    for (size_t i = sum_count; i-- > 0;)
        if (how == COLLECT_FINAL || now_ns - sums[i].first.began_ns > REACH_NS << doublings())
            close_sum(&sums[i]);
}

const struct source activity_source = {
    .accept = accept_call, .collect = collect, .has_only_notes = true};
