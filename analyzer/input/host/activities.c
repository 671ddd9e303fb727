#include "analyzer/input/host/activities.h"

#include "preload/trace/limits.h"

#include <stdlib.h>
#include <sys/param.h>

/* A shorter system call has hardly slept, and a program makes a great many. */
#define LEAST_SLEEP_NS 100000

/* Launch calls of one thread, too close together for a sleep to lie between them. */
struct burst {
    struct thread_interval when;
    uint32_t process;
};

/* A compiler allocates and collects garbage, a data loader waits for the lock, and all of them
 * sleep. Within a rank the outer event has the time, as a runtime call has that of its driver's. */
enum rank {
    RANK_SYSTEM,
    RANK_DRIVER,
    RANK_INPUT,
    RANK_GIL,
    RANK_GC,
    RANK_COMPILE,
    RANK_COUNT
};

static const enum rank ranks[TRACE_ACTIVITY_KIND_COUNT] = {
    [TRACE_ACTIVITY_SYNC] = RANK_DRIVER,       [TRACE_ACTIVITY_COPY] = RANK_DRIVER,
    [TRACE_ACTIVITY_ALLOCATION] = RANK_DRIVER, [TRACE_ACTIVITY_INPUT] = RANK_INPUT,
    [TRACE_ACTIVITY_GIL] = RANK_GIL,           [TRACE_ACTIVITY_GC] = RANK_GC,
    [TRACE_ACTIVITY_COMPILE] = RANK_COMPILE,
};

void activities_add(struct activities *activities, const struct activity *event)
{
    int64_t start_ns = event->when.start_ns, end_ns = event->when.end_ns;
    int64_t least_ns = event->kind == TRACE_ACTIVITY_SLEEPING ? LEAST_SLEEP_NS : 0;

    if (trace_is_time(start_ns) && trace_is_time(end_ns) && end_ns - start_ns >= least_ns &&
        end_ns - start_ns <= TRACE_MAX_DURATION_NS)
        *LIST_ADD(&activities->list) = *event;
}

void activities_note_launch(struct activities *activities, uint32_t process,
                            struct thread_interval when)
{
    when.end_ns = MAX(when.start_ns, when.end_ns);
    if (activities->bursts.count) {
        struct thread_interval *last = &activities->bursts.items[activities->bursts.count - 1].when;

        if (last->thread == when.thread && when.start_ns >= last->start_ns &&
            when.start_ns - LEAST_SLEEP_NS < last->end_ns) {
            last->end_ns = MAX(last->end_ns, when.end_ns);
            return;
        }
    }
    *LIST_ADD(&activities->bursts) = (struct burst){when, process};
}

static int by_thread(const void *left, const void *right)
{
    const struct thread_interval *a = left, *b = right;

    return (a->thread > b->thread) - (a->thread < b->thread);
}

static int by_start(const void *left, const void *right)
{
    const struct thread_interval *a = left, *b = right;

    return a->start_ns != b->start_ns ? (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns)
                                      : by_thread(a, b);
}

static int by_process_and_start(const void *left, const void *right)
{
    const struct burst *a = left, *b = right;

    return a->process != b->process ? (a->process > b->process) - (a->process < b->process)
                                    : by_start(a, b);
}

static void drop_other_threads(struct activities *activities)
{
    size_t kept = 0;

    LIST_SORT(&activities->bursts, by_thread);
    for (size_t i = 0; activities->bursts.count && i < activities->list.count; i++)
        if (bsearch(&activities->list.items[i], activities->bursts.items, activities->bursts.count,
                    sizeof(struct burst), by_thread))
            activities->list.items[kept++] = activities->list.items[i];
    activities->list.count = kept;
}

/* Of bursts by process and start, each of which reaches as far as any before it. */
static bool meets_launch(const struct activities *activities, const struct activity *event)
{
    const struct burst *bursts = activities->bursts.items;
    struct burst end = {.when.start_ns = event->when.end_ns, .process = event->process};
    size_t low = 0, high = activities->bursts.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (by_process_and_start(&bursts[middle], &end) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && bursts[low - 1].process == event->process &&
           bursts[low - 1].when.end_ns > event->when.start_ns;
}

/* A thread that sleeps while its process launches is inside a launch call, or waits for the thread
 * that is, as PyTorch's main thread does for autograd's. */
static void drop_sleeps_beside_launches(struct activities *activities)
{
    struct burst *bursts = activities->bursts.items;
    size_t kept = 0;

    LIST_SORT(&activities->bursts, by_process_and_start);
    for (size_t i = 1; i < activities->bursts.count; i++)
        if (bursts[i].process == bursts[i - 1].process)
            bursts[i].when.end_ns = MAX(bursts[i].when.end_ns, bursts[i - 1].when.end_ns);
    for (size_t i = 0; i < activities->list.count; i++) {
        const struct activity *event = &activities->list.items[i];

        if (event->kind != TRACE_ACTIVITY_SLEEPING || !meets_launch(activities, event))
            activities->list.items[kept++] = *event;
    }
    activities->list.count = kept;
}

/* Goes through the events of one thread. */
struct sweep {
    int64_t now_ns;
    struct activity *open[RANK_COUNT]; /* each NULL, or ending no earlier than now */
    const struct activity *last;       /* whose piece is the last, and ends now; or NULL */
    struct activities *pieces;
};

static void add_piece(struct sweep *sweep, struct activity *event, int64_t end_ns)
{
    if (event != sweep->last) {
        struct activity *piece = LIST_ADD(&sweep->pieces->list);

        *piece = *event;
        piece->when.start_ns = sweep->now_ns;
    }
    sweep->pieces->list.items[sweep->pieces->list.count - 1].when.end_ns = end_ns;
    sweep->now_ns = end_ns;
    sweep->last = event;
    event->is_rest = true;
}

static void advance(struct sweep *sweep, int64_t until_ns)
{
    for (int rank = RANK_COUNT - 1; rank >= 0; rank--) {
        struct activity *event = sweep->open[rank];

        if (event && MIN(event->when.end_ns, until_ns) > sweep->now_ns)
            add_piece(sweep, event, MIN(event->when.end_ns, until_ns));
        if (event && event->when.end_ns <= until_ns)
            sweep->open[rank] = NULL;
    }
    sweep->now_ns = until_ns;
}

static void take_event(struct sweep *sweep, struct activity *event)
{
    enum rank rank = ranks[event->kind];

    advance(sweep, event->when.start_ns);
    for (int other = rank; other < RANK_COUNT; other++)
        if (sweep->open[other] && sweep->open[other]->when.end_ns >= event->when.end_ns)
            return;
    /* Old profiles count in microseconds, and a quick call takes none. */
    if (event->when.end_ns == event->when.start_ns)
        add_piece(sweep, event, event->when.end_ns);
    else
        sweep->open[rank] = event;
}

void activities_settle(struct activities *activities)
{
    struct activities pieces = {0};

    drop_other_threads(activities);
    drop_sleeps_beside_launches(activities);
    LIST_SORT(&activities->list, thread_interval_compare);
    for (size_t i = 0; i < activities->list.count;) {
        struct activity *events = activities->list.items;
        struct sweep sweep = {.pieces = &pieces};

        for (uint32_t thread = events[i].when.thread;
             i < activities->list.count && events[i].when.thread == thread; i++)
            take_event(&sweep, &events[i]);
        advance(&sweep, INT64_MAX);
    }
    LIST_SORT(&pieces.list, by_start);
    activities_free(activities);
    *activities = pieces;
}

void activities_free(struct activities *activities)
{
    free(activities->list.items);
    free(activities->bursts.items);
}
