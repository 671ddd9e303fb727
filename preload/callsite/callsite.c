#include "preload/callsite/callsite.h"

#include "preload/callsite/native_stack.h"
#include "preload/callsite/python_layout.h"
#include "preload/callsite/python_stack.h"
#include "preload/callsite/schedule.h"
#include "preload/callsite/walk_memory.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/threads.h"
#include "preload/telemetry/loader.h"
#include "preload/telemetry/thread_times.h"

#include <errno.h>
#include <stdlib.h>

/* Of 19 KB each, should the writer stop collecting. */
#define MAX_WAITING 256

#define FIRST_STACK_PATIENCE_NS (100 * MILLISECOND_NS)

struct callsite {
    struct callsite *next;
    const struct kernel *kernel;
    int64_t call_ns, stall_ns;
    uint32_t thread;
    struct stack stack;
};

static _Atomic(struct callsite *) waiting; /* the newest first */
static atomic_uint waiting_count;

enum walkers {
    WALKERS_NOT_LOADED,
    WALKERS_LOADING,
    WALKERS_READY,
    WALKERS_MISSING,
};

static _Atomic enum walkers walkers;
static uintptr_t interpreter; /* an address in Python's, or 0 */

/* Other threads do not wait for this: one of them may hold the lock that dlopen needs. */
static bool walkers_are_ready(void)
{
    enum walkers expected = WALKERS_NOT_LOADED;

    if (!atomic_compare_exchange_strong(&walkers, &expected, WALKERS_LOADING))
        return expected == WALKERS_READY;
    interpreter = python_load();
    thread_is_borrowed = true;
    bool can_walk = native_stack_load() || interpreter;
    thread_is_borrowed = false;
    if (!can_walk)
        schedule_stop();
    walkers = can_walk ? WALKERS_READY : WALKERS_MISSING;
    return can_walk;
}

/* The stratum is that of a call that was drawn, or NULL. */
static __attribute__((cold, noinline)) struct callsite *
capture(struct kernel *kernel, struct stratum *stratum, int64_t now_ns, int64_t stall_ns)
{
    struct callsite *site = NULL;
    int saved_errno = errno;

    /* If the lock is busy, this kernel stays due. But it may never be launched again, and one of
     * our threads reads the list of libraries just as the first launch is made. */
    int64_t patience_ns = kernel && !kernel->stacks_taken ? FIRST_STACK_PATIENCE_NS : 0;
    if (waiting_count < MAX_WAITING && walkers_are_ready() && loader_try_lock(patience_ns)) {
        /* Being preempted in a capture is not a cost of it. */
        int64_t began_ns = thread_cpu_ns(THIS_THREAD);

        site = malloc(sizeof *site);
        if (site) {
            site->kernel = kernel;
            site->stall_ns = stall_ns;
            stack_clear(&site->stack);
            peek_afresh();
            native_stack_walk(&site->stack, NULL, interpreter);
            python_stack_walk(&site->stack);
        }
        int64_t cost_ns = thread_cpu_ns(THIS_THREAD) - began_ns;
        if (stratum)
            schedule_charge_draw(stratum, now_ns, cost_ns);
        else
            schedule_charge(kernel, now_ns, stall_ns, cost_ns);
        loader_unlock();
    }
    errno = saved_errno;
    return site;
}

bool callsite_can_walk(uintptr_t *in_python)
{
    if (walkers != WALKERS_READY)
        return false;
    *in_python = interpreter;
    return true;
}

struct callsite *callsite_capture(struct kernel *kernel, int64_t now_ns)
{
    int64_t stall_ns;

    if (!schedule_is_due(kernel, now_ns, &stall_ns))
        return NULL;
    return capture(kernel, NULL, now_ns, stall_ns);
}

struct callsite *callsite_draw(struct stratum *stratum, struct kernel *kernel, int64_t now_ns,
                               int64_t duration_ns)
{
    if (!schedule_draws(stratum, now_ns, duration_ns))
        return NULL;
    return capture(kernel, stratum, now_ns, 0);
}

void callsite_submit(struct callsite *site, uint32_t thread, int64_t call_ns)
{
    schedule_resume(call_ns);
    site->thread = thread;
    site->call_ns = call_ns;
    waiting_count++;
    site->next = waiting;
    while (!atomic_compare_exchange_weak(&waiting, &site->next, site))
        continue;
}

static void add_site(const struct callsite *site, struct trace_batch *batch,
                     struct trace_catalog *catalog)
{
    struct trace_stack_frame row = {
        .call_ns = site->call_ns,
        .thread = site->thread,
        .kernel = site->kernel ? stack_add_text(catalog, site->kernel->name) : 0,
        .stall_ns = site->stall_ns,
    };

    stack_write(&site->stack, row, batch, catalog);
}

void callsite_write(struct callsite *site, uint32_t thread, int64_t call_ns,
                    struct trace_batch *batch, struct trace_catalog *catalog)
{
    site->thread = thread;
    site->call_ns = call_ns;
    add_site(site, batch, catalog);
    free(site);
}

void callsite_collect(struct trace_batch *batch, struct trace_catalog *catalog)
{
    struct callsite *oldest = NULL, *next;

    for (struct callsite *site = atomic_exchange(&waiting, NULL); site; site = next) {
        next = site->next;
        site->next = oldest;
        oldest = site;
    }
    for (struct callsite *site = oldest; site; site = next) {
        next = site->next;
        add_site(site, batch, catalog);
        free(site);
        waiting_count--;
    }
}

void callsite_after_fork(void)
{
    waiting = NULL;
    waiting_count = 0;
}
