#include "preload/cuda/cupti_timer.h"

#include "preload/cuda/cupti_buffers.h"
#include "preload/cuda/cupti_library.h"
#include "preload/cuda/device.h"
#include "preload/cuda/launch.h"
#include "preload/cuda/timer.h"
#include "preload/recorder/clock.h"
#include "preload/trace/facts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

/* A record can arrive before its call, whose thread may have lost its core in between. The further
 * records of a copy that the driver splits never get a call, and should not wait as long. */
#define KERNEL_CALL_PATIENCE_NS (5 * SECOND_NS)
#define TRANSFER_CALL_PATIENCE_NS (SECOND_NS / 5)
/* Longer than ranks wait for one another as a rule, and shorter than people wait for a hang. */
#define HANG_NS (30 * SECOND_NS)
/* With the pause between frames, this stays under the second within which launches are written. */
#define HELD_BACK_NS (300 * MILLISECOND_NS)
/* More calls than the driver queues, so they are being kept back. */
#define PILE_UP 32768
/* Above what the recorder's queues and CUPTI's unread buffers can bring at once. */
#define MOST_AWAITED 262144
#define MOST_EARLY 131072
#define BUCKETS 16384
#define STREAM_SLOTS 256

/* A call whose records have not all come. */
struct awaited {
    struct call call;
    int64_t accepted_ns;
    uint32_t records, kernels; /* so far */
    LIST_ENTRY(awaited) in_bucket;
    TAILQ_ENTRY(awaited) in_order;
};

static LIST_HEAD(, awaited) buckets[BUCKETS];
static TAILQ_HEAD(, awaited) in_order = TAILQ_HEAD_INITIALIZER(in_order);
static size_t awaited_count;

/* Records whose call has not come. */
static struct cupti_record *early;
static size_t early_count;

/* Our number for each of CUPTI's streams, for records that have no call. */
static struct {
    uint32_t theirs, ours;
} streams[STREAM_SLOTS];

/* Records that CUPTI has dropped. Most are explained by calls that turn out to lack theirs. */
static struct {
    int64_t unexplained;
    int64_t from_ns, until_ns; /* the end is 0 while there are none */
} dropped;

static _Atomic uint32_t ended_correlation;
static atomic_bool is_idle;
static int64_t now_ns; /* as of this round */
static enum trace_timer without_times = TRACE_UNTIMED_FAILED;
static bool has_timed_a_kernel;

static struct awaited *find(uint32_t correlation)
{
    struct awaited *awaited;

    LIST_FOREACH (awaited, &buckets[correlation % BUCKETS], in_bucket)
        if (launch_of(&awaited->call)->correlation == correlation)
            return awaited;
    return NULL;
}

static uint32_t kernels_missing(const struct awaited *awaited)
{
    const struct launch *launch = launch_of(&awaited->call);
    uint32_t expected = launch->kind == TRACE_KERNEL;

    if (launch->kind == TRACE_GRAPH && launch->graph)
        expected = launch->graph->enabled_count;
    return expected > awaited->kernels ? expected - awaited->kernels : 0;
}

static uint32_t records_missing(const struct awaited *awaited)
{
    const struct launch *launch = launch_of(&awaited->call);

    if (launch_is_transfer(launch))
        return launch->transfer.bytes && !awaited->records;
    return kernels_missing(awaited);
}

/* Stops waiting, and accounts for the work that got no record. */
static void retire(struct awaited *awaited)
{
    uint32_t missing = records_missing(awaited);
    /* At the end, a kernel with no record may still be running, unless its record was dropped. */
    bool may_be_running = kernels_missing(awaited) && !dropped.until_ns;
    enum trace_timer why = may_be_running ? without_times : TRACE_UNTIMED_FAILED;

    dropped.unexplained -= missing;
    if (missing && !awaited->records)
        launch_emit(&awaited->call, why, TRACE_UNKNOWN, TRACE_UNKNOWN);
    else if (missing)
        emit_loss(TRACE_LOSS_TIMER, awaited->call.call_ns, awaited->accepted_ns, missing);
    launch_done(&awaited->call);
    LIST_REMOVE(awaited, in_bucket);
    TAILQ_REMOVE(&in_order, awaited, in_order);
    awaited_count--;
    free(awaited);
}

void cupti_timer_accept(const struct call *call)
{
    if (!dropped.from_ns)
        dropped.from_ns = call->call_ns;
    if (awaited_count == MOST_AWAITED)
        retire(TAILQ_FIRST(&in_order));

    struct awaited *awaited = malloc(sizeof *awaited);
    if (!awaited) {
        launch_emit(call, TRACE_UNTIMED_FAILED, TRACE_UNKNOWN, TRACE_UNKNOWN);
        launch_done(call);
        return;
    }
    *awaited = (struct awaited){.call = *call, .accepted_ns = recorder_now_ns()};
    LIST_INSERT_HEAD(&buckets[launch_of(call)->correlation % BUCKETS], awaited, in_bucket);
    TAILQ_INSERT_TAIL(&in_order, awaited, in_order);
    awaited_count++;
}

static void emit_with_times(struct emitted_launch *emitted, const struct cupti_record *record)
{
    if (record->has_times) {
        emitted->start_ns = record->start_ns;
        emitted->duration_ns = record->end_ns - record->start_ns;
        has_timed_a_kernel |= record->shape.kind == TRACE_KERNEL;
    } else {
        emitted->lane.timer = without_times;
    }
    emit_launch(emitted);
}

static const char *name_of(const struct cupti_record *record)
{
    return record->name ? record->name : UNNAMED_KERNEL;
}

static void describe_node(const struct graph *graph, struct emitted_launch *emitted)
{
    emitted->lane.flags = TRACE_LANE_IN_GRAPH;
    const struct graph_node *node = graph && emitted->shape.kind == TRACE_KERNEL
                                        ? graph_find(graph, emitted->name, &emitted->shape)
                                        : NULL;
    if (node) {
        emitted->shape.code = node->kernel->code;
        emitted->shape.blocks_per_sm = node->geometry.blocks_per_sm;
    }
}

static uint32_t device_of(const struct cupti_record *record)
{
    return record->ordinal < MAX_DEVICES ? device_number(record->ordinal) : 0;
}

/* After a record. False also where that cannot be told. */
static bool has_all_records(const struct awaited *awaited)
{
    const struct launch *launch = launch_of(&awaited->call);

    if (launch->kind == TRACE_GRAPH)
        return launch->graph && launch->graph->has_only_kernels && !kernels_missing(awaited);
    return !launch_is_transfer(launch) || !launch->transfer.is_batch;
}

static void pair(struct awaited *awaited, const struct cupti_record *record)
{
    const struct launch *launch = launch_of(&awaited->call);
    struct emitted_launch emitted = launch_describe(&awaited->call, TRACE_TIMER_CUPTI);

    /* The hook knew more of a kernel than the record does, and less of everything else. */
    if (launch->kind != TRACE_KERNEL || !awaited->call.kernel) {
        emitted.name = name_of(record);
        emitted.shape = record->shape;
    }
    if (launch->context == &unknown_context)
        emitted.lane.device = device_of(record);
    if (launch->kind == TRACE_GRAPH) {
        describe_node(launch->graph, &emitted);
    } else {
        streams[record->stream % STREAM_SLOTS].theirs = record->stream;
        streams[record->stream % STREAM_SLOTS].ours = emitted.lane.stream;
    }
    emit_with_times(&emitted, record);

    awaited->records++;
    awaited->kernels += record->shape.kind == TRACE_KERNEL;
    if (has_all_records(awaited))
        retire(awaited);
}

/* Calls that a full queue dropped have been counted as lost, whatever becomes of their records. */
static bool may_be_counted_already(void)
{
    int64_t missed_ns = emit_last_overflow_ns();
    return missed_ns && now_ns - missed_ns < 2 * KERNEL_CALL_PATIENCE_NS;
}

/* Work that no hook sees, such as a launch from the device. */
static void emit_uncalled(const struct cupti_record *record)
{
    if (!record->is_from_device && may_be_counted_already())
        return;

    bool stream_is_known = streams[record->stream % STREAM_SLOTS].theirs == record->stream;
    struct emitted_launch emitted = {
        .name = name_of(record),
        .shape = record->shape,
        .lane = {.device = device_of(record),
                 .stream = stream_is_known ? streams[record->stream % STREAM_SLOTS].ours : 0,
                 .timer = TRACE_TIMER_CUPTI},
        .call_ns = TRACE_UNKNOWN,
        .start_ns = TRACE_UNKNOWN,
        .duration_ns = TRACE_UNKNOWN,
    };
    emit_with_times(&emitted, record);
}

static void retry_early(bool is_final)
{
    size_t kept = 0;

    for (size_t i = 0; i < early_count; i++) {
        const struct cupti_record *record = &early[i];
        struct awaited *awaited = find(record->correlation);
        int64_t patience_ns = record->shape.kind == TRACE_KERNEL ? KERNEL_CALL_PATIENCE_NS
                                                                 : TRANSFER_CALL_PATIENCE_NS;
        if (awaited)
            pair(awaited, record);
        else if (is_final || now_ns - record->end_ns > patience_ns)
            emit_uncalled(record);
        else
            early[kept++] = *record;
    }
    early_count = kept;
}

static void keep_early(const struct cupti_record *record)
{
    if (early_count == MOST_EARLY)
        retry_early(true);
    if (!early)
        early = malloc(MOST_EARLY * sizeof *early);

    /* The name is CUPTI's, which the app may finalize meanwhile. */
    const struct kernel *copy = kernel_intern(name_of(record), &(struct trace_code){0}, 0);
    if (!early || !copy) {
        emit_uncalled(record);
        return;
    }
    early[early_count] = *record;
    early[early_count++].name = copy->name;
}

static void take(const struct cupti_record *record)
{
    if (record->is_span) {
        if (record->has_times)
            emit_span(record->span, record->start_ns, record->end_ns - record->start_ns, 0, "");
        return;
    }
    struct awaited *awaited = find(record->correlation);
    if (record->is_from_device)
        emit_uncalled(record);
    else if (awaited)
        pair(awaited, record);
    else
        keep_early(record);
}

/* After a flush, and before calls are retired. */
static void note_dropped(void)
{
    int64_t count = (int64_t)cupti_take_dropped();

    if (count) {
        dropped.unexplained += count;
        dropped.until_ns = recorder_now_ns();
    }
}

/* What no call explains belonged to a graph's copies, or to work that no hook sees. */
static void settle_dropped(int64_t retired_before_ns)
{
    if (dropped.until_ns && retired_before_ns < dropped.until_ns + TRANSFER_CALL_PATIENCE_NS)
        return;
    if (dropped.unexplained > 0 && !may_be_counted_already())
        emit_loss(TRACE_LOSS_TIMER, dropped.from_ns, dropped.until_ns, dropped.unexplained);
    dropped.unexplained = dropped.until_ns = 0;
    dropped.from_ns = now_ns;
}

/* A call's records are in buffers that were lent before it returned. */
static void retire_accepted_before(int64_t limit_ns)
{
    bool has_missed_a_kernel = false;

    note_dropped();
    for (struct awaited *first;
         (first = TAILQ_FIRST(&in_order)) && first->accepted_ns < limit_ns;) {
        has_missed_a_kernel |= kernels_missing(first);
        retire(first);
    }
    settle_dropped(limit_ns);
    if (has_missed_a_kernel && !has_timed_a_kernel && limit_ns != INT64_MAX)
        timer_abandon_cupti("CUPTI delivers no times here");
}

static const struct awaited *first_unfinished(const struct awaited *from)
{
    while (from && !kernels_missing(from))
        from = TAILQ_NEXT(from, in_order);
    return from;
}

static bool another_stream_is_behind(const struct awaited *oldest)
{
    const struct awaited *later = oldest;

    while (later && launch_stream_number(&later->call) == launch_stream_number(&oldest->call))
        later = first_unfinished(TAILQ_NEXT(later, in_order));
    return later != NULL;
}

/* CUPTI gives out times in the order of the launches, so one long kernel keeps back all that came
 * after it, on any stream. Only forcing a flush gets those, and it costs all unfinished launches
 * their times. So it is done only for records that are known to be due, or are piling up. */
static bool must_force(const struct awaited *oldest, int64_t stuck_ns, uint32_t ended)
{
    const struct awaited *due = find(ended);

    return awaited_count > PILE_UP ||
           (stuck_ns > SECOND_NS / 2 && due && due != oldest && kernels_missing(due)) ||
           (stuck_ns > HANG_NS && another_stream_is_behind(oldest));
}

static void force(const struct awaited *oldest)
{
    static int times;
    const struct call *call = &oldest->call;

    emit_span(TRACE_SPAN_STILL_RUNNING, call->call_ns, now_ns - call->call_ns, call->thread,
              launch_name(call));
    cupti_flush(true);
    cupti_buffers_read(0, take);
    /* Once may be a kernel that stays for good. */
    if (++times > 1)
        timer_abandon_cupti("long kernels run beside others, which CUPTI cannot follow");
}

/* Leaves a count of the launches that would be lost if the process were killed now. */
static void note_held_back(void)
{
    static bool was_noted;
    const struct awaited *oldest = first_unfinished(TAILQ_FIRST(&in_order));
    uint64_t launches = 0;

    if (oldest && now_ns - oldest->call.call_ns > HELD_BACK_NS && another_stream_is_behind(oldest))
        for (const struct awaited *each = oldest; each; each = TAILQ_NEXT(each, in_order))
            launches += kernels_missing(each);
    if (launches || was_noted)
        recorder_fact(TRACE_WHOLE_RUN, FACT_HELD_BACK, "%" PRIu64, launches);
    was_noted = launches > 0;
}

static void collect_all(void)
{
    static struct stream_head head;
    uint32_t ended = ended_correlation;

    cupti_flush(false);
    cupti_buffers_read(now_ns, take);
    int64_t oldest_ns = cupti_buffers_oldest_ns();
    retire_accepted_before(oldest_ns < now_ns ? oldest_ns : now_ns);

    const struct awaited *oldest = first_unfinished(TAILQ_FIRST(&in_order));
    is_idle = !oldest;
    if (!oldest)
        return;
    const struct call *call = &oldest->call;
    emit_if_still_running(&head, launch_name(call), call->call_ns, call->thread);
    if (must_force(oldest, now_ns - head.since_ns, ended))
        force(oldest);
}

void cupti_timer_collect(enum collect how)
{
    now_ns = recorder_now_ns();
    without_times = how == COLLECT_FINAL ? TRACE_UNTIMED_UNFINISHED : TRACE_UNTIMED_FAILED;
    retry_early(false);
    if (how == COLLECT_FINAL) {
        cupti_flush(true);
        cupti_buffers_read(0, take);
        retry_early(true);
        retire_accepted_before(INT64_MAX);
    } else {
        cupti_buffers_read(0, take);
        if (how == COLLECT_ALL || awaited_count > PILE_UP + PILE_UP / 2)
            collect_all();
    }
    if (how != COLLECT_READY)
        note_held_back();
}

bool cupti_timer_is_idle(void)
{
    return is_idle;
}

void cupti_timer_note_ended(uint32_t correlation)
{
    atomic_store_explicit(&ended_correlation, correlation, memory_order_relaxed);
}
