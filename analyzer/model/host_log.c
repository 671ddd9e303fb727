#include "analyzer/model/host_log.h"

#include "analyzer/base/hash.h"
#include "analyzer/input/input.h"
#include "analyzer/model/stats.h"
#include "preload/trace/limits.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SPELLS = 1 << 19, /* 16 MiB */
    /* Past this many activities, new lines are no longer told apart; past twice as many, names. */
    MOST_LINES = 1 << 12,
    MOST_THREADS = 32, /* that are told apart; the others count as thread 0 */
    FIRST_GRAIN_NS = 1 << 26,
    NO_BREAK_NS = 10000,
    GRAINS_A_LONG_SPELL = 4, /* one of this part of a grain keeps its place, as a stall must */
};

/* Evenly spaced samples measure a longer spell to within half of their spacing. */
static const double VARIANCE_OF_RUN = 0.25;

static const enum detail DETAILS[TRACE_ACTIVITY_KIND_COUNT] = {
    [TRACE_ACTIVITY_SYNC] = DETAIL_SYNC,
    [TRACE_ACTIVITY_COPY] = DETAIL_SYNC,
    [TRACE_ACTIVITY_ALLOCATION] = DETAIL_ALLOCATION,
    [TRACE_ACTIVITY_COMPILE] = DETAIL_COMPILE,
    [TRACE_ACTIVITY_RUNNING] = DETAIL_COMPUTING,
    [TRACE_ACTIVITY_SLEEPING] = DETAIL_BLOCKED,
    [TRACE_ACTIVITY_GIL] = DETAIL_GIL,
    [TRACE_ACTIVITY_GC] = DETAIL_GC,
    [TRACE_ACTIVITY_INPUT] = DETAIL_INPUT,
};

/* Whatever a loader or a compiler does is loading or compiling, unless the interpreter stops it. */
static const struct tool *tool_of(const struct trace_activity *row, const struct blamed *stack)
{
    bool is_interpreters = row->kind == TRACE_ACTIVITY_GIL || row->kind == TRACE_ACTIVITY_GC;

    return stack && !is_interpreters ? stack->tool : NULL;
}

static enum detail detail_of(const struct trace_activity *row, const struct tool *tool)
{
    if (!tool || tool->purpose == PURPOSE_OTHER)
        return DETAILS[row->kind];
    return tool->purpose == PURPOSE_INPUT ? DETAIL_INPUT : DETAIL_COMPILE;
}

static uint32_t activity_of(struct host_log *log, const struct trace_activity *row,
                            const struct trace_catalog *catalog)
{
    const struct blamed *stack = log->activities.count < MOST_LINES
                                     ? blame_find(log->blame, row->stack_ns, row->thread)
                                     : NULL;
    const struct tool *tool = tool_of(row, stack);
    bool is_named = !tool && log->activities.count < 2 * MOST_LINES;
    const char *name = is_named ? trace_catalog_string(catalog, row->name) : "";
    struct activity activity = {
        .detail = detail_of(row, tool),
        .is_call = !tool && row->kind < TRACE_ACTIVITY_RUNNING,
        .tool = tool,
        .first_ns = row->time_ns,
    };

    activity.call_key = hash_mix(hash_text(tool ? tool->name : name), activity.detail);
    activity.key = hash_mix(activity.call_key, stack ? stack->line : 0);

    uint32_t id =
        trace_catalog_add_string(log->keys, (const char *)&activity.key, sizeof activity.key);
    if (id == TRACE_NO_ID)
        out_of_memory();
    if (id > log->activities.count) {
        activity.name = xstrdup(name);
        activity.stack = stack && stack->line ? blame_save(log->blame, stack) : NULL;
        *LIST_ADD(&log->activities) = activity;
    }
    return id - 1;
}

static double end_of(const struct spell *spell)
{
    return (double)spell->from_ns + spell->length_ns;
}

static void join(struct spell *spell, const struct spell *later)
{
    spell->length_ns = (float)(greater(end_of(spell), end_of(later)) - (double)spell->from_ns);
    spell->busy_ns += later->busy_ns;
    spell->count += later->count;
    spell->variance += later->variance;
}

static int by_activity_and_time(const void *left, const void *right)
{
    const struct spell *a = left, *b = right;
    uint64_t x = (uint64_t)a->activity << 32 | a->thread,
             y = (uint64_t)b->activity << 32 | b->thread;

    return x != y ? (x > y) - (x < y) : stats_by_leading_key(a, b);
}

static bool may_join(const struct spell *a, const struct spell *b, int64_t grain_ns)
{
    bool is_long = a->busy_ns * GRAINS_A_LONG_SPELL >= (float)grain_ns ||
                   b->busy_ns * GRAINS_A_LONG_SPELL >= (float)grain_ns;

    return a->activity == b->activity && a->thread == b->thread && !is_long &&
           a->from_ns / grain_ns == b->from_ns / grain_ns;
}

static void make_room(struct host_log *log)
{
    struct spell *spells = log->spells.items;

    qsort(spells, log->spells.count, sizeof *spells, by_activity_and_time);
    log->grain_ns = MAX_OF(log->grain_ns, FIRST_GRAIN_NS);
    for (; log->grain_ns < TRACE_MAX_DURATION_NS; log->grain_ns *= 2) {
        size_t kept = 1;

        for (size_t i = 1; i < log->spells.count; i++)
            if (may_join(&spells[kept - 1], &spells[i], log->grain_ns))
                join(&spells[kept - 1], &spells[i]);
            else
                spells[kept++] = spells[i];
        log->spells.count = kept;
        if (kept <= MOST_SPELLS / 2)
            return;
    }
}

static uint32_t thread_of(struct host_log *log, uint32_t thread)
{
    for (size_t i = 0; i < log->threads.count; i++)
        if (log->threads.items[i] == thread)
            return thread;
    return log->threads.count < MOST_THREADS ? (*LIST_ADD(&log->threads) = thread) : 0;
}

static struct spell spell_of(const struct trace_activity *row, uint32_t activity, uint32_t thread)
{
    bool is_sampled = row->kind >= TRACE_ACTIVITY_RUNNING && row->count > 0;
    double each_ns = (double)row->busy_ns / (double)MAX_OF(row->count, 1);
    struct spell spell = {
        .from_ns = row->time_ns,
        .length_ns = (float)row->duration_ns,
        .busy_ns = (float)row->busy_ns,
        .count = (float)row->count,
        .activity = activity,
        .thread = thread,
    };

    if (is_sampled)
        spell.variance = (float)(each_ns * each_ns * (row->count > 1 ? VARIANCE_OF_RUN : 1));
    return spell;
}

/* A pause that outlasts a frame of the trace comes in several rows. */
static void add_spell(struct host_log *log, struct spell spell)
{
    while (log->latest.count <= spell.activity)
        *LIST_ADD(&log->latest) = SIZE_MAX;

    size_t *latest = &log->latest.items[spell.activity];
    struct spell *last = *latest < log->spells.count ? &log->spells.items[*latest] : NULL;
    if (last && last->activity == spell.activity && last->thread == spell.thread &&
        spell.variance > 0 && fabs((double)spell.from_ns - end_of(last)) <= NO_BREAK_NS) {
        join(last, &spell);
        return;
    }
    *latest = log->spells.count;
    *LIST_ADD(&log->spells) = spell;
}

/* Frames that change while they are read are not recorded. Such a sample is taken to go on with
 * what the thread did in the sample before. */
static bool goes_on(const struct trace_activity *row, const struct trace_activity *before)
{
    return row->stack_ns == TRACE_UNKNOWN && row->kind == TRACE_ACTIVITY_RUNNING &&
           before->kind == row->kind && before->thread == row->thread &&
           before->time_ns + before->duration_ns == row->time_ns;
}

void host_log_add(struct host_log *log, const struct trace_batch *batch,
                  const struct trace_catalog *catalog)
{
    const struct trace_activity *rows = batch->activities.rows;

    if (batch->activities.count == 0)
        return;
    if (!log->blame) {
        log->blame = blame_new(catalog);
        log->keys = input_catalog_new();
    }
    blame_read(log->blame, batch);
    struct trace_activity before = {0};
    for (size_t i = 0; i < batch->activities.count; i++) {
        struct trace_activity row = rows[i];

        if (log->spells.count == MOST_SPELLS && log->grain_ns < TRACE_MAX_DURATION_NS)
            make_room(log);
        if (log->spells.count == MOST_SPELLS || !trace_is_time(row.time_ns))
            continue;
        row.stack_ns = goes_on(&row, &before) ? before.stack_ns : row.stack_ns;
        add_spell(log, spell_of(&row, activity_of(log, &row, catalog),
                                thread_of(log, (uint32_t)row.thread)));
        before = row;
    }
}

void host_log_free(struct host_log *log)
{
    for (size_t i = 0; i < log->activities.count; i++)
        activity_free(&log->activities.items[i]);
    free(log->activities.items);
    free(log->spells.items);
    free(log->latest.items);
    free(log->threads.items);
    trace_catalog_free(log->keys);
    blame_free(log->blame);
}
