#include "analyzer/findings/overview.h"

#include "analyzer/base/units.h"
#include "analyzer/model/stats.h"
#include "preload/trace/facts.h"

#include <math.h>

static void count_launches(struct report *report, const struct run *run)
{
    int64_t timed = 0, timeable = 0;
    report->scaled = run_is_estimated(run);
    for (int timer = 0; timer < TRACE_TIMER_COUNT; timer++) {
        int64_t kernels = run->launches[TRACE_KERNEL][timer];
        int64_t replays = run->launches[TRACE_GRAPH][timer];
        report->by_timer[timer] = kernels;
        report->launches += kernels;
        report->graph_replays += replays;
        report->copies += run->launches[TRACE_COPY][timer];
        report->fills += run->launches[TRACE_FILL][timer];
        report->untimed += timer >= TRACE_UNTIMED_BUDGET ? kernels : 0;
        report->timers |= kernels + replays > 0 ? 1U << timer : 0;
        /* A budget begins where CUPTI ends. */
        if (timer == TRACE_TIMER_CUPTI && report->scaled)
            continue;
        timed += timer < TRACE_UNTIMED_BUDGET ? kernels + replays : 0;
        timeable += timer != TRACE_UNTIMED_IN_GRAPH ? kernels + replays : 0;
    }
    report->timed_share = timeable ? (double)timed / (double)timeable : 1;
}

static int64_t whole(double ns)
{
    return (int64_t)lesser(ns, 0x1p62);
}

/* Unknown if the input lacks the times, or a budget left out most of them. */
static void sum_device_time(struct report *report, const struct run *run)
{
    const double *ns = report->account.ns;
    bool known = run->has_starts && run->has_calls && !report->scaled &&
                 account_total_ns(&report->account) > 0;

    for (size_t d = 0; d < run->devices.count; d++)
        report->devices += run->devices.items[d].launches > 0;
    report->busy_ns = known ? whole(ns[PART_KERNELS] + ns[PART_TRANSFERS]) : TRACE_UNKNOWN;
    report->wait_ns = known ? whole(ns[PART_WAITING]) : TRACE_UNKNOWN;
    report->gap_ns = known ? whole(ns[PART_HOST] + ns[PART_REST]) : TRACE_UNKNOWN;
}

static void count_losses(struct report *report, const struct run *run)
{
    static const char *const reasons[TRACE_LOSS_REASON_COUNT] = {
        [TRACE_LOSS_QUEUE_FULL] = "the app launched faster than the trace could be written",
        [TRACE_LOSS_TIMER] = "the timer dropped records",
        [TRACE_LOSS_DISK] = "the disk was full, slow or unwritable",
        [TRACE_LOSS_MEMORY] = "memory ran out",
        [TRACE_LOSS_DAMAGE] = "the trace is damaged or cut short",
    };
    for (size_t i = 0; i < run->losses.count; i++) {
        const struct trace_loss *loss = &run->losses.items[i];
        bool outside = (run->options.from_ns && loss->until_ns != TRACE_UNKNOWN &&
                        loss->until_ns < run->from_ns) ||
                       (run->options.until_ns && loss->from_ns > run->until_ns);
        if (outside)
            continue;
        int64_t launches = MIN_OF(MAX_OF(loss->launches, 0), INT64_MAX - report->lost);
        report->lost_by_reason[loss->reason] += launches;
        report->lost += launches;
        report->is_damaged |= loss->reason == TRACE_LOSS_DAMAGE;
    }
    for (int reason = 0; reason < TRACE_LOSS_REASON_COUNT; reason++) {
        int64_t lost = report->lost_by_reason[reason];
        if (lost)
            sentences_add(&report->notes, "%s launch%s missing: %s. Holes are not judged.",
                          format_count(lost).text, lost == 1 ? " is" : "es are", reasons[reason]);
    }
    if (report->is_damaged && !report->lost_by_reason[TRACE_LOSS_DAMAGE])
        sentences_add(&report->notes, "The trace is damaged or cut short; its whole frames were "
                                      "read, and launches may be missing.");
}

static void note_timers(struct report *report, const struct run *run)
{
    if (report->scaled)
        sentences_add(&report->notes,
                      "The budget allowed %s of the launches to be timed; totals and costs are "
                      "scaled up to all of them, and the parts of an iteration are estimates.",
                      format_share(report->timed_share).text);
    if (report->timers & 1U << TRACE_TIMER_EVENTS)
        sentences_add(&report->notes, "Timed with CUDA events, which add 2 to 5 us to each "
                                      "duration, and more when the stream is idle.");
    if (report->by_timer[TRACE_UNTIMED_IN_GRAPH])
        sentences_add(&report->notes,
                      "Graph replays were timed as a whole. The kernels in them are counted, and "
                      "add nothing to their own totals; KWATCH_TIMER=cupti times each.");
    if (report->by_timer[TRACE_UNTIMED_FAILED])
        sentences_add(&report->notes, "The timer gave no usable time for %s of the launches.",
                      format_count(report->by_timer[TRACE_UNTIMED_FAILED]).text);
    for (size_t i = 0; i < run->spans.count; i++) {
        const struct trace_span *span = &run->spans.items[i];
        if (span->kind == TRACE_SPAN_TIMER_CHANGE && span->time_ns > run->from_ns) {
            sentences_add(&report->notes,
                          "The timer changed at %s (%s). Times from before and after are not "
                          "compared.",
                          format_moment((double)(span->time_ns - run->origin_ns)).text,
                          trace_catalog_string(run->catalog, span->text));
            break;
        }
    }
}

void overview_fill(struct report *report, const struct run *run)
{
    report->processes = 1;
    report->from_ns = run->from_ns - run->origin_ns;
    report->until_ns = run->until_ns - run->origin_ns;
    count_launches(report, run);
    sum_device_time(report, run);
    count_losses(report, run);
    note_timers(report, run);
    double earlier = run_fact_number(run, TRACE_WHOLE_RUN, FACT_EARLIER_LAUNCHES);
    if (earlier > 0)
        sentences_add(&report->notes,
                      "The trace starts after %s earlier launches, in parts that were not read.",
                      format_count((uint64_t)lesser(earlier, 0x1p62)).text);
    for (size_t i = 0; i < run->facts.count; i++) {
        const struct trace_fact *fact = &run->facts.items[i];
        *LIST_ADD(&report->facts) = (struct report_fact){
            .device = (int)fact->device,
            .key = xstrdup(trace_catalog_string(run->catalog, fact->key)),
            .value = xstrdup(trace_catalog_string(run->catalog, fact->value)),
        };
    }
}
