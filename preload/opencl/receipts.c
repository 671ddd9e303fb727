#include "preload/opencl/receipts.h"

#include "preload/recorder/clock.h"
#include "preload/recorder/threads.h"

#include <errno.h>
#include <sched.h>

/* 40 ms of commands at the highest rate. Without a free one, the writer does the work. */
#define RECEIPTS 8192
/* That many delay a thread by 0.2 ms at most. */
#define MOST_A_THREAD 256
/* One command in so many also samples the device's clock. */
#define CLOCK_SAMPLE_EVERY 16
#define FILLING_PATIENCE_NS SECOND_NS

enum stage {
    FREE,
    OPEN,
    FILLING,
    FILLED,
};

static struct receipt {
    _Atomic uint64_t state; /* 0, or a ticket with its stage */
    cl_event event;
    struct device_times times;
} receipts[RECEIPTS];

static _Atomic uint32_t last_ticket;

static THREAD_LOCAL struct {
    const struct stream *stream;
    uint32_t count;
    bool is_filling; /* a release can run a callback that enqueues */
    uint32_t tickets[MOST_A_THREAD];
} own;

static uint64_t state_of(uint32_t ticket, enum stage stage)
{
    return stage == FREE ? 0 : (uint64_t)ticket << 2 | stage;
}

static bool advance(uint32_t ticket, enum stage from, enum stage to)
{
    uint64_t expected = state_of(ticket, from);
    return atomic_compare_exchange_strong(&receipts[ticket % RECEIPTS].state, &expected,
                                          state_of(ticket, to));
}

uint32_t receipt_open(const struct stream *stream, cl_event event)
{
    if (own.is_filling)
        return 0;
    uint32_t ticket = ++last_ticket;
    if (!ticket || !advance(ticket, FREE, OPEN))
        return 0;

    receipts[ticket % RECEIPTS].event = event;
    if (own.stream != stream || own.count == MOST_A_THREAD)
        own.count = 0;
    own.stream = stream;
    own.tickets[own.count++] = ticket;
    return ticket;
}

static bool latest_is_complete(void)
{
    uint32_t ticket = own.tickets[own.count - 1];

    if (!advance(ticket, OPEN, FILLING)) {
        own.count = 0;
        return false;
    }
    bool is_complete = event_status(receipts[ticket % RECEIPTS].event) == CL_COMPLETE;
    advance(ticket, FILLING, OPEN);
    return is_complete;
}

static void fill(uint32_t ticket, bool samples_clock)
{
    struct receipt *receipt = &receipts[ticket % RECEIPTS];

    if (!advance(ticket, OPEN, FILLING))
        return;
    cl_event event = receipt->event;
    receipt->times = event_read(event, samples_clock);
    atomic_store_explicit(&receipt->state, state_of(ticket, FILLED), memory_order_release);
    CL(clReleaseEvent)(event);
}

void receipts_fill(void)
{
    if (!own.count || own.is_filling)
        return;

    int saved_errno = errno;
    own.is_filling = true;
    if (latest_is_complete()) {
        for (uint32_t i = 0; i < own.count; i++)
            fill(own.tickets[i], i % CLOCK_SAMPLE_EVERY == 0);
        own.count = 0;
    }
    own.is_filling = false;
    errno = saved_errno;
}

bool receipt_is_filled(uint32_t ticket)
{
    return receipts[ticket % RECEIPTS].state == state_of(ticket, FILLED);
}

enum receipt_outcome receipt_close(uint32_t ticket, struct device_times *times)
{
    for (int64_t deadline_ns = 0;; sched_yield()) {
        if (receipt_is_filled(ticket)) {
            *times = receipts[ticket % RECEIPTS].times;
            advance(ticket, FILLED, FREE);
            return RECEIPT_FILLED;
        }
        if (advance(ticket, OPEN, FREE))
            return RECEIPT_UNFILLED;
        if (!deadline_ns)
            deadline_ns = recorder_now_ns() + FILLING_PATIENCE_NS;
        else if (recorder_now_ns() > deadline_ns)
            return RECEIPT_STUCK;
    }
}
