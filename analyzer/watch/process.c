#include "analyzer/watch/process.h"

#include "analyzer/findings/analyze.h"
#include "analyzer/input/kwatch.h"
#include "analyzer/model/stats.h"
#include "preload/trace/facts.h"
#include "preload/trace/limits.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONG_VIEW_LAUNCHES_PER_SECOND = 400, /* half an hour of them fits a window */
    MOST_LASTING_ROWS = 20000,           /* of each table */
};

struct origin_search {
    struct trace_catalog *catalog;
    int64_t origin_ns;
};

static bool take_origin(void *context, const struct trace_batch *batch, struct error *error)
{
    struct origin_search *search = context;
    const struct trace_shape *shapes = trace_catalog_shapes(search->catalog);

    search->origin_ns = input_earlier_origin_ns(search->catalog, batch);
    for (size_t i = 0; i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        int64_t time_ns = launch_time_ns(launch);

        if (shapes[launch->shape].kind <= TRACE_GRAPH && time_ns != TRACE_UNKNOWN &&
            (search->origin_ns == TRACE_UNKNOWN || time_ns < search->origin_ns))
            search->origin_ns = time_ns;
    }
    return search->origin_ns == TRACE_UNKNOWN || error_set(error, "the rest is not needed");
}

/* A long trace is joined near its end, but its moments must be those of `kwatch report`. */
static int64_t origin_of(const char *path)
{
    struct origin_search search = {input_catalog_new(), TRACE_UNKNOWN};
    struct recording recording = {.paths = {.items = (char *[]){xstrdup(path)}, .count = 1}};
    struct error ignored; /* the follower will meet the same fault */

    input_read(&recording, search.catalog, (struct input_sink){take_origin, &search}, &ignored);
    free(recording.paths.items[0]);
    trace_catalog_free(search.catalog);
    return search.origin_ns;
}

struct watched_process *process_new(const char *path)
{
    struct watched_process *process = xcalloc(1, sizeof *process);
    const char *file = basename(path);

    process->name = xasprintf("%.*s", (int)kwatch_name_of(file).stem_length, file);
    process->catalog = input_catalog_new();
    process->windows[VIEW_RECENT].span_ns = RECENT_VIEW_NS;
    process->windows[VIEW_LONG].span_ns = LONG_VIEW_NS;
    process->windows[VIEW_LONG].launches_per_second = LONG_VIEW_LAUNCHES_PER_SECOND;
    process->origin_ns = origin_of(path);
    process->last_launch_ns = process->now_ns = TRACE_UNKNOWN;
    return process;
}

static void clear_views(struct watched_process *process)
{
    for (int view = 0; view < VIEW_COUNT; view++) {
        window_clear(&process->windows[view]);
        report_free(&process->reports[view]);
    }
}

void process_free(struct watched_process *process)
{
    clear_views(process);
    free(process->ledger.entries.items);
    trace_batch_free(&process->lasting);
    trace_catalog_free(process->catalog);
    free(process->name);
    free(process);
}

static void keep_fact(struct trace_batch *lasting, const struct trace_fact *fact)
{
    for (size_t i = 0; i < lasting->facts.count; i++) {
        struct trace_fact *old = &lasting->facts.rows[i];

        if (old->device == fact->device && old->key == fact->key) {
            *old = *fact;
            return;
        }
    }
    if (lasting->facts.count < MOST_LASTING_ROWS && !trace_batch_add_facts(lasting, fact, 1))
        out_of_memory();
}

static void count_launches(struct watched_process *process, const struct trace_batch *batch)
{
    const struct trace_shape *shapes = trace_catalog_shapes(process->catalog);
    struct totals *totals = &process->totals;

    for (size_t i = 0; i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        enum trace_kind kind = shapes[launch->shape].kind;
        bool is_timed = launch->duration_ns != TRACE_UNKNOWN;

        totals->launches += kind == TRACE_KERNEL;
        totals->untimed += kind == TRACE_KERNEL && !is_timed;
        if (kind <= TRACE_GRAPH && is_timed)
            totals->kernel_ns += (double)launch->duration_ns;
        process->last_launch_ns = MAX_OF(process->last_launch_ns, launch_time_ns(launch));
    }
    for (size_t i = 0; i < batch->losses.count; i++)
        totals->lost += MIN_OF(MAX_OF(batch->losses.rows[i].launches, 0), INT64_MAX - totals->lost);
}

void process_add(struct watched_process *process, const struct trace_batch *batch, size_t most_rows)
{
    struct trace_batch *lasting = &process->lasting;

    for (size_t i = 0; i < batch->facts.count; i++)
        keep_fact(lasting, &batch->facts.rows[i]);
    /* A kernel's stack is taken at its first launches, which soon leave the windows. */
    if (lasting->stack_frames.count < MOST_LASTING_ROWS)
        for (size_t i = 0; i < batch->stack_frames.count; i++)
            if (call_sites_wants(&batch->stack_frames.rows[i]) &&
                !trace_batch_add_stack_frames(lasting, &batch->stack_frames.rows[i], 1))
                out_of_memory();
    if (process->origin_ns == TRACE_UNKNOWN) {
        struct origin_search search = {process->catalog, TRACE_UNKNOWN};

        take_origin(&search, batch, &(struct error){0});
        process->origin_ns = search.origin_ns;
    }

    bool is_first = process->last_launch_ns == TRACE_UNKNOWN;
    count_launches(process, batch);
    if (process->last_launch_ns == TRACE_UNKNOWN)
        process->now_ns = MAX_OF(process->origin_ns, 0);
    else
        process->now_ns = process->last_launch_ns;
    for (int view = 0; view < VIEW_COUNT; view++) {
        if (is_first)
            process->looked_ns[view] = process->now_ns;
        window_add(&process->windows[view], batch, process->now_ns, most_rows);
    }
}

struct replay {
    const struct watched_process *process;
    enum view view;
};

static bool replay(const struct run_source *source, struct input_sink sink, struct error *error)
{
    const struct replay *what = source->context;

    return sink.take(sink.context, &what->process->lasting, error) &&
           window_replay(&what->process->windows[what->view], sink, error);
}

/* Bursts say nothing of what lies between them, such as stalls; they do show a level. */
static void keep_slow_shifts(struct report *report)
{
    size_t kept = 0;

    for (size_t i = 0; i < report->findings.count; i++) {
        struct finding *finding = &report->findings.items[i];

        if (finding->kind == FINDING_DRIFT || finding->kind == FINDING_STEP)
            report->findings.items[kept++] = *finding;
        else
            finding_free(finding);
    }
    report->findings.count = kept;
}

static bool read_window(const struct replay *what, struct run *run, struct error *error)
{
    const struct watched_process *process = what->process;
    const struct window *window = &process->windows[what->view];
    struct run_options range = {
        .resumed = process_is_joined_midway(process) ||
                   (window->has_slid && process->origin_ns != TRACE_UNKNOWN),
        .origin_ns = MAX_OF(process->origin_ns, -TRACE_MAX_TIME_NS),
    };

    if (!run_read(run, (struct run_source){replay, what, process->catalog}, &range, error))
        return false;
    for (size_t i = 0; i < run->series.count; i++)
        run->series.items[i].scale *= (double)window->offered / (double)window->launches;
    return true;
}

bool process_look(struct watched_process *process, enum view view, bool is_last, unsigned *told,
                  struct bulletin *bulletin, struct error *error)
{
    struct window *window = &process->windows[view];
    struct report *report = &process->reports[view];
    struct replay what = {process, view};
    /* Call sites are slow to resolve, and needed only by what may be told at this look. */
    struct report_options options = {
        .skip_call_sites = !is_last && !ledger_awaits(&process->ledger, view), .live = true};
    struct run run;

    window->unseen_rows = 0;
    process->looked_ns[view] = process->now_ns;
    if (!read_window(&what, &run, error))
        return false;
    report_free(report);

    bool done = report_analyze(report, &run, &options, error);
    if (done && view == VIEW_LONG)
        keep_slow_shifts(report);
    if (done)
        *bulletin = ledger_update(
            &process->ledger, (struct look){&run, report, view, window->has_slid, is_last}, told);
    run_free(&run);
    return done;
}

static int64_t copy_string(struct trace_catalog *to, const struct trace_catalog *from, int64_t id)
{
    const char *text = trace_catalog_string(from, id);
    uint32_t copy = trace_catalog_add_string(to, text, strlen(text));

    if (copy == TRACE_NO_ID)
        out_of_memory();
    return copy;
}

static void move_facts(struct trace_batch *batch, struct trace_catalog *to,
                       struct trace_catalog *from)
{
    for (size_t i = 0; i < batch->facts.count; i++) {
        struct trace_fact *fact = &batch->facts.rows[i];

        fact->key = copy_string(to, from, fact->key);
        fact->value = copy_string(to, from, fact->value);
    }
    trace_catalog_clear(from);
}

void process_forget(struct watched_process *process)
{
    struct trace_catalog *aside = input_catalog_new();

    clear_views(process);
    ledger_forget_shapes(&process->ledger);
    process->lasting.stack_frames.count = 0;
    move_facts(&process->lasting, aside, process->catalog);
    move_facts(&process->lasting, process->catalog, aside);
    trace_catalog_free(aside);
}

const char *process_fact(const struct watched_process *process, const char *key)
{
    for (size_t i = 0; i < process->lasting.facts.count; i++) {
        const struct trace_fact *fact = &process->lasting.facts.rows[i];

        if (fact->device == TRACE_WHOLE_RUN &&
            strcmp(trace_catalog_string(process->catalog, fact->key), key) == 0)
            return trace_catalog_string(process->catalog, fact->value);
    }
    return NULL;
}

bool process_is_joined_midway(const struct watched_process *process)
{
    return process->origin_ns != TRACE_UNKNOWN && process_fact(process, FACT_EARLIER_LAUNCHES);
}

int64_t process_unix_ns(const struct watched_process *process, int64_t time_ns)
{
    const char *epoch = process_fact(process, FACT_EPOCH_NS);
    int64_t unix_ns;

    if (!epoch || time_ns == TRACE_UNKNOWN ||
        __builtin_add_overflow(strtoll(epoch, NULL, 10), time_ns, &unix_ns))
        return TRACE_UNKNOWN;
    return unix_ns;
}
