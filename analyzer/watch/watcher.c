#include "analyzer/watch/watcher.h"

#include "analyzer/base/terminal.h"
#include "analyzer/input/follower.h"
#include "analyzer/model/stats.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Rows of a window, at 32 bytes each. They bound the memory, and the work of one look. */
enum {
    MOST_ROWS_A_PROCESS = 1000000,
    FEWEST_ROWS_A_PROCESS = 50000,
    ROWS_IN_ALL = 2000000,
};

enum {
    BACKLOG_BYTES = 4 << 20,       /* of an older trace: about one window */
    MOST_CATALOG_BYTES = 32 << 20, /* of a program that keeps making new names or shapes */
    QUIET_SECONDS = 3,             /* traces are flushed each second */
    GONE_SECONDS = 600,            /* longer than a checkpoint takes */
};

/* However many share the rows, a step needs some seconds on either side to be seen twice. */
static const double shortest_window_ns = 5e9;

/* The time between looks at each view of a process that is followed as it runs. */
static const time_t look_seconds[VIEW_COUNT] = {2, 30};

/* A trace that is read faster than it was written gets a look whenever this share of a window is
 * new, so that each change is seen with a third of the window before it. A finding gets its second
 * look sooner, before it comes to the window's edge. */
static const double new_share = 2.0 / 3, new_share_to_confirm = 1.0 / 12;

/* A look at so few rows takes some milliseconds. More looks tell ends and returns more exactly. */
static const size_t small_window_rows = 50000;
static const double new_share_if_small = 0.25;

struct member {
    struct watcher *watcher;
    struct watched_process *process;
    time_t heard; /* when its last launch came in */
    time_t looked[VIEW_COUNT];
    bool has_news;   /* since the last look */
    bool is_settled; /* it has had its last look */
    bool is_gone;    /* its windows are freed */
    bool loss_told;
    bool build_told[BUILD_NOTE_COUNT];
    int64_t unfinished_told_ns; /* the call of the latest such kernel */
};

struct watcher {
    struct follower *follower;
    watch_listener *listener;
    LIST(struct member *) members;
    size_t present; /* members that are not gone */
    unsigned findings_told;
    struct error last_fault;
};

static time_t now_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static void tell(const struct member *member, struct watch_event event)
{
    const struct watched_process *process = member->process;
    bool has_time = event.at_ns != TRACE_UNKNOWN && process->origin_ns != TRACE_UNKNOWN;

    event.process = process;
    event.unix_ns =
        process_unix_ns(process, has_time ? process->origin_ns + event.at_ns : TRACE_UNKNOWN);
    member->watcher->listener(&event);
}

static void tell_process(const struct member *member, const struct trace_batch *first)
{
    const struct watched_process *process = member->process;
    int64_t time_ns = launch_time_ns(&first->launches.rows[0]);
    bool is_midway = process_is_joined_midway(process) && time_ns != TRACE_UNKNOWN;

    tell(member, (struct watch_event){.kind = WATCH_PROCESS,
                                      .at_ns = is_midway ? time_ns - process->origin_ns : 0});
}

static void tell_news(struct member *member, const struct report *report, struct news news)
{
    struct watch_event event = {.at_ns = news.at_ns, .number = news.number};

    if (news.kind == NEWS_FINDING) {
        event.kind = WATCH_FINDING;
        event.report = report;
        event.finding = news.finding;
        member->process->totals.findings[event.finding->kind]++;
    } else {
        event.kind = news.kind == NEWS_END ? WATCH_END : WATCH_RETURN;
    }
    tell(member, event);
}

static void tell_unfinished(struct member *member, const struct report *report)
{
    int64_t told_ns = member->unfinished_told_ns;

    for (size_t i = 0; i < report->unfinished.count; i++) {
        const struct report_unfinished *launch = &report->unfinished.items[i];

        if (launch->called_ns <= told_ns)
            continue;
        member->unfinished_told_ns = MAX_OF(member->unfinished_told_ns, launch->called_ns);
        tell(member, (struct watch_event){.kind = WATCH_UNFINISHED,
                                          .at_ns = launch->called_ns,
                                          .report = report,
                                          .kernel = launch->kernel});
    }
}

static void tell_build(struct member *member, const struct report *report)
{
    for (enum build_note i = 0; i < BUILD_NOTE_COUNT; i++) {
        if (!report->build_notes[i] || member->build_told[i])
            continue;
        member->build_told[i] = true;
        tell(member, (struct watch_event){.kind = WATCH_BUILD,
                                          .at_ns = TRACE_UNKNOWN,
                                          .note = report->build_notes[i]});
    }
}

static bool look(struct member *member, enum view view, bool is_last, struct error *error)
{
    const struct report *report = &member->process->reports[view];
    struct bulletin bulletin;

    if (!process_look(member->process, view, is_last, &member->watcher->findings_told, &bulletin,
                      error))
        return false;
    tell_build(member, report);
    for (size_t i = 0; i < bulletin.list.count; i++)
        tell_news(member, report, bulletin.list.items[i]);
    free(bulletin.list.items);
    if (view == VIEW_RECENT) {
        tell_unfinished(member, report);
        member->has_news = false;
    }
    member->looked[view] = now_seconds();
    return true;
}

static size_t rows_for(const struct member *member)
{
    const struct window *recent = &member->process->windows[VIEW_RECENT];
    double length_ns = greater((double)window_length_ns(recent), SECONDS(1));
    double needed = (double)recent->rows / length_ns * shortest_window_ns;
    double share = (double)ROWS_IN_ALL / (double)MAX_OF(member->watcher->present, 1);

    return (size_t)clamped(greater(share, needed), FEWEST_ROWS_A_PROCESS, MOST_ROWS_A_PROCESS);
}

/* The long view has nothing to add while the recent one holds the whole run. */
static bool is_in_use(const struct watched_process *process, enum view view)
{
    return view == VIEW_RECENT ||
           (process->windows[VIEW_RECENT].has_slid && process->windows[view].launches > 0);
}

static bool is_overdue(const struct watched_process *process, enum view view, size_t most_rows)
{
    const struct window *window = &process->windows[view];
    double share = ledger_awaits(&process->ledger, view) ? new_share_to_confirm
                   : window->rows < small_window_rows    ? new_share_if_small
                                                         : new_share;

    return is_in_use(process, view) && ((double)window->unseen_rows >= share * (double)most_rows ||
                                        (double)(process->now_ns - process->looked_ns[view]) >=
                                            share * (double)window->span_ns);
}

static bool take_batch(void *context, const struct trace_batch *batch, struct error *error)
{
    struct member *member = context;
    struct watched_process *process = member->process;

    if (batch->launches.count > 0 || batch->spans.count > 0) {
        member->watcher->present += member->is_gone;
        member->heard = now_seconds();
        member->has_news = true;
        member->is_settled = member->is_gone = false;
    }

    size_t most_rows = rows_for(member);
    bool had_launches = process->last_launch_ns != TRACE_UNKNOWN;

    process_add(process, batch, member->is_gone ? 0 : most_rows);
    if (!had_launches && process->last_launch_ns != TRACE_UNKNOWN)
        tell_process(member, batch);
    if (process->totals.lost > 0 && !member->loss_told) {
        member->loss_told = true;
        tell(member, (struct watch_event){.kind = WATCH_LOSS, .at_ns = TRACE_UNKNOWN});
    }
    for (int view = 0; view < VIEW_COUNT; view++)
        if (member->has_news && is_overdue(process, view, most_rows) &&
            !look(member, view, false, error))
            return false;
    return true;
}

static struct follow_target add_member(void *context, const char *path)
{
    struct watcher *watcher = context;
    struct member *member = xcalloc(1, sizeof *member);

    *member = (struct member){
        .watcher = watcher,
        .process = process_new(path),
        .heard = now_seconds(),
        .is_settled = true,
        .unfinished_told_ns = TRACE_UNKNOWN,
    };
    *LIST_ADD(&watcher->members) = member;
    watcher->present++;
    return (struct follow_target){member->process->catalog, {take_batch, member}};
}

struct watcher *watcher_new(char *const *names, size_t name_count, bool from_start,
                            watch_listener *listener, struct error *error)
{
    struct watcher *watcher = xcalloc(1, sizeof *watcher);
    struct follow_handler handler = {add_member, watcher, from_start ? 0 : BACKLOG_BYTES};

    watcher->listener = listener;
    watcher->follower = follower_new(names, name_count, handler, error);
    if (watcher->follower)
        return watcher;
    free(watcher);
    return NULL;
}

void watcher_free(struct watcher *watcher)
{
    follower_free(watcher->follower);
    for (size_t i = 0; i < watcher->members.count; i++) {
        process_free(watcher->members.items[i]->process);
        free(watcher->members.items[i]);
    }
    free(watcher->members.items);
    free(watcher);
}

static bool is_due(const struct member *member, enum view view, bool is_last)
{
    return is_in_use(member->process, view) &&
           (is_last || now_seconds() - member->looked[view] >= look_seconds[view]);
}

static bool examine(struct member *member, bool is_last, struct error *error)
{
    struct watched_process *process = member->process;
    time_t silence = now_seconds() - member->heard;
    bool settles = !member->is_settled && (is_last || silence >= QUIET_SECONDS), done = true;

    member->is_settled |= settles;
    if (settles || (member->has_news && (is_due(member, VIEW_RECENT, false) ||
                                         ledger_awaits(&process->ledger, VIEW_RECENT))))
        done = look(member, VIEW_RECENT, settles, error) &&
               (!is_due(member, VIEW_LONG, is_last) || look(member, VIEW_LONG, is_last, error));

    bool leaves = !member->is_gone && silence >= GONE_SECONDS;
    if (leaves || trace_catalog_bytes(process->catalog) > MOST_CATALOG_BYTES)
        process_forget(process);
    member->watcher->present -= leaves;
    member->is_gone |= leaves;
    return done;
}

/* False if it is the same as the last, as when a folder stays unreadable. */
static bool say_fault(struct watcher *watcher, const struct error *error)
{
    if (strcmp(error->message, watcher->last_fault.message) == 0)
        return false;
    watcher->last_fault = *error;
    terminal_note("%s", error->message);
    return true;
}

bool watcher_poll(struct watcher *watcher, bool is_last)
{
    struct error error;
    bool all_read = true;

    while (!follower_poll(watcher->follower, &error)) {
        all_read = false;
        if (!say_fault(watcher, &error))
            break;
    }
    for (size_t i = 0; i < watcher->members.count; i++) {
        if (!examine(watcher->members.items[i], is_last, &error)) {
            all_read = false;
            say_fault(watcher, &error);
        }
    }
    return all_read;
}

const struct watched_process **watcher_processes(const struct watcher *watcher)
{
    const struct watched_process **processes =
        xcalloc(watcher->present + 1, sizeof(const struct watched_process *));

    for (size_t i = 0, count = 0; i < watcher->members.count; i++)
        if (!watcher->members.items[i]->is_gone)
            processes[count++] = watcher->members.items[i]->process;
    return processes;
}
