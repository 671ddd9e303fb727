#include "preload/recorder/failure.h"

#include "preload/callsite/schedule.h"
#include "preload/recorder/emit.h"
#include "preload/recorder/quick_clock.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define MOST_SUMS 64

/* The detail of a call. */
struct failure {
    const char *name;
    struct callsite *site; /* or NULL */
    uint8_t kind;          /* enum trace_kind */
    char error[47];        /* a copy, since the driver that named it can be unloaded */
} __attribute__((may_alias));

static_assert(sizeof(struct failure) <= CALL_DETAIL_BYTES, "a failure must fit in a call");

void failure_record(enum trace_kind kind, const char *name, const char *error, int code)
{
    static struct stratum failures;
    struct call *call = recorder_begin_note(&failure_source);
    if (!call)
        return;

    int saved_errno = errno;
    struct failure *failure = (struct failure *)call->detail;
    *failure = (struct failure){.name = name, .kind = kind};
    if (error)
        snprintf(failure->error, sizeof failure->error, "%s", error);
    else
        snprintf(failure->error, sizeof failure->error, "error %d", code);
    failure->site = recorder_stamp_note(call, &failures, quick_now_ns(), 0);
    recorder_commit(call);
    errno = saved_errno;
}

/* The rest is the writer's. A thread's like failures are summed until the frame ends. */
static struct sum {
    struct failure first;
    struct trace_failure row;
} sums[MOST_SUMS];
static size_t sum_count;

void failures_forget(void)
{
    sum_count = 0;
}

static void close_sum(struct sum *sum)
{
    emit_failure(sum->row, sum->first.name, sum->first.error, sum->first.site);
    *sum = sums[--sum_count];
}

static struct sum *find_sum(const struct failure *failure, uint32_t thread)
{
    for (struct sum *sum = sums; sum < sums + sum_count; sum++)
        if (sum->first.name == failure->name && sum->first.kind == failure->kind &&
            sum->row.thread == thread && strcmp(sum->first.error, failure->error) == 0)
            return sum;
    return NULL;
}

static void accept_call(const struct call *call)
{
    const struct failure *failure = (const struct failure *)call->detail;
    struct sum *sum = find_sum(failure, call->thread);

    if (sum && !(failure->site && sum->first.site)) {
        sum->first.site = failure->site ? failure->site : sum->first.site;
        sum->row.duration_ns = call->call_ns - sum->row.time_ns;
        sum->row.count++;
        return;
    }
    if (sum || sum_count == MOST_SUMS)
        close_sum(sum ? sum : sums);
    sums[sum_count++] = (struct sum){
        *failure,
        {.time_ns = call->call_ns, .count = 1, .kind = failure->kind, .thread = call->thread}};
}

static void collect(enum collect how)
{
    while (how != COLLECT_READY && sum_count)
        close_sum(sums);
}

const struct source failure_source = {
    .accept = accept_call, .collect = collect, .has_only_notes = true};
