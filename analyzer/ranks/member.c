#include "analyzer/ranks/member.h"

#include "analyzer/base/sentences.h"
#include "analyzer/findings/collective.h"
#include "analyzer/model/stats.h"
#include "preload/trace/facts.h"
#include "preload/trace/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These hold nearly all of a real program's time, and take 50 KiB a member. */
#define MOST_TASKS 128

#define MOST_NAMED 6 /* members or ranges of ranks in a name */

/* The clocks of two hosts rarely differ by more. */
#define CLOCKS_APART_NS 1e9

struct candidate {
    int64_t less_ns; /* its time, negated, so that the costliest sorts first */
    const struct digest_kernel *kernel;
    const struct cell *cell;
};

/* Past the catalog's limits, the text is left out. */
static const char *keep(struct members *members, const char *text)
{
    uint32_t id = text ? trace_catalog_add_string(members->catalog, text, strlen(text)) : 0;

    return trace_catalog_string(members->catalog, id == TRACE_NO_ID ? 0 : id);
}

static void add_task(struct members *members, struct member *member, const struct digest *digest,
                     struct candidate candidate)
{
    struct trace_shape key = trace_catalog_shapes(digest->keys)[candidate.cell->key];
    const char *full_name = trace_catalog_string(digest->keys, key.name);
    struct task task = {
        .name = keep(members, candidate.kernel->name),
        .launches = candidate.cell->timed,
        .conditions = candidate.cell->conditions,
    };

    key.name = trace_catalog_add_string(members->catalog, full_name, strlen(full_name));
    task.key = key.name == TRACE_NO_ID ? key.name : trace_catalog_add_shape(members->catalog, &key);
    if (task.key != TRACE_NO_ID &&
        trend_of(&task.trend, &candidate.cell->samples, METRIC_DURATION, UINT64_MAX))
        *LIST_ADD(&member->tasks) = task;
}

static void add_to_sums(struct member *member, const struct cell *cell, bool collective)
{
    struct trend trend;

    member->launches += cell->timed;
    conditions_add(&member->conditions, &cell->conditions, cell->total_ns);
    if (cell->extent < LEAST_IN_LOOP)
        return;
    for (enum metric metric = collective ? METRIC_DURATION : METRIC_WAIT; metric < METRIC_COUNT;
         metric++)
        if (trend_of(&trend, &cell->samples, metric, UINT64_MAX))
            trend_accumulate(metric == METRIC_DURATION ? &member->collectives
                                                       : &member->idle[metric],
                             &trend, cell->timed);
}

static void summarize(struct members *members, struct member *member, struct digest *digest)
{
    LIST(struct candidate) candidates = {0};
    const struct digest_kernel *collective = NULL;

    for (size_t k = 0; k < digest->kernels.count; k++) {
        const struct digest_kernel *kernel = &digest->kernels.items[k];
        bool waits = kernel_is_collective(kernel->name);

        if (waits && (!collective || kernel->total_ns > collective->total_ns))
            collective = kernel;
        for (size_t c = 0; c < kernel->cells.count; c++) {
            const struct cell *cell = &kernel->cells.items[c];

            if (cell->timed > 0)
                add_to_sums(member, cell, waits);
            if (cell->timed > 0 && !waits)
                *LIST_ADD(&candidates) = (struct candidate){-llround(cell->total_ns), kernel, cell};
        }
    }
    if (candidates.count > 1)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, stats_by_leading_key);
    for (size_t i = 0; i < MIN_OF(candidates.count, MOST_TASKS); i++)
        add_task(members, member, digest, candidates.items[i]);
    if (member->tasks.count > 1)
        qsort(member->tasks.items, member->tasks.count, sizeof(struct task), stats_by_leading_key);
    member->collective = collective ? keep(members, collective->name) : NULL;
    member->environment = digest->environment;
    digest->environment = (struct environment){0};
    member->host_profile = digest->host;
    digest->host = (struct host_profile){0};
    free(candidates.items);
}

static char *process_name(const struct run *run, int64_t rank, const char *path)
{
    const char *node = run_fact(run, TRACE_WHOLE_RUN, FACT_NODE);
    const char *local_rank = run_fact(run, TRACE_WHOLE_RUN, FACT_LOCAL_RANK);

    if (rank >= 0)
        return xasprintf("rank %d", (int)rank);
    return node && local_rank ? xasprintf("rank %s of node %s", local_rank, node)
                              : xstrdup(basename(path));
}

static void identify(struct members *members, struct member *member, const struct run *run,
                     const char *path)
{
    const char *epoch = run_fact(run, TRACE_WHOLE_RUN, FACT_EPOCH_NS);
    int64_t epoch_ns = epoch ? strtoll(epoch, NULL, 10) : 0;
    double rank = run_fact_number(run, TRACE_WHOLE_RUN, FACT_RANK);

    member->rank = rank >= 0 && rank < INT32_MAX ? (int64_t)rank : -1;
    member->ranks = run_fact_number(run, TRACE_WHOLE_RUN, FACT_RANKS);
    char *process = process_name(run, member->rank, path);
    member->process = keep(members, process);
    member->job = keep(members, run_fact(run, TRACE_WHOLE_RUN, FACT_JOB));
    member->host = keep(members, run_fact(run, TRACE_WHOLE_RUN, FACT_HOST));
    free(process);

    member->has_epoch = epoch && epoch_ns > -TRACE_MAX_TIME_NS && epoch_ns < TRACE_MAX_TIME_NS;
    epoch_ns = member->has_epoch ? epoch_ns : 0;
    member->origin_ns = epoch_ns + run->origin_ns;
    member->from_ns = run->until_ns;
    member->until_ns = run->from_ns;
    for (size_t i = 0; i < run->series.count; i++) {
        const struct series *series = &run->series.items[i];

        if (series->device == member->device && series->points.count) {
            member->from_ns = MIN_OF(member->from_ns, series->points.items[0].start_ns);
            member->until_ns = MAX_OF(member->until_ns, series->last_end_ns);
        }
    }
    member->from_ns += epoch_ns;
    member->until_ns += epoch_ns;
}

/* Other tools' files tell the date too roughly to be laid side by side. */
static bool has_telling_pauses(const struct member *member, const struct run *run)
{
    return member->has_epoch && !member->one_of_several &&
           run_fact(run, TRACE_WHOLE_RUN, FACT_KWATCH) &&
           member_share(member, member_gaps_ns(member)) >= LEAST_IDLE_COST;
}

static bool add_device(struct members *members, struct member member, const struct run *run,
                       const char *path, struct error *error)
{
    struct digest digest = {.keys = input_catalog_new()};
    bool added = digest_add(&digest, run, member.device, error);
    if (added) {
        digest_finish(&digest);
        identify(members, &member, run, path);
        summarize(members, &member, &digest);
        if (has_telling_pauses(&member, run))
            member.pauses = pauses_of(run, member.origin_ns - run->origin_ns);
        *LIST_ADD(&members->list) = member;
    }
    trace_catalog_free(digest.keys);
    digest_free(&digest);
    return added;
}

bool members_add(struct members *members, const struct run *run, size_t recording, const char *path,
                 struct error *error)
{
    struct member member = {.recording = recording, .one_of_several = run_device_count(run) > 1};

    if (!members->catalog)
        members->catalog = input_catalog_new();
    for (; member.device < run->devices.count; member.device++)
        if (run->devices.items[member.device].launches &&
            !add_device(members, member, run, path, error))
            return false;
    return true;
}

void members_free(struct members *members)
{
    for (size_t i = 0; i < members->list.count; i++) {
        free(members->list.items[i].tasks.items);
        free(members->list.items[i].pauses.list.items);
        environment_free(&members->list.items[i].environment);
        host_profile_free(&members->list.items[i].host_profile);
    }
    free(members->list.items);
    trace_catalog_free(members->catalog);
}

double member_gaps_ns(const struct member *member)
{
    return trend_mean(&member->idle[METRIC_GAP], LEVEL_MEAN);
}

double member_share(const struct member *member, double ns)
{
    return ns / greater((double)member->until_ns - (double)member->from_ns, 1);
}

/* For most of the shorter one's time. */
static bool run_together(const struct member *a, const struct member *b)
{
    double common_ns =
        (double)MIN_OF(a->until_ns, b->until_ns) - (double)MAX_OF(a->from_ns, b->from_ns);
    double shorter_ns =
        lesser((double)a->until_ns - (double)a->from_ns, (double)b->until_ns - (double)b->from_ns);

    return common_ns + (a->host == b->host ? 0 : CLOCKS_APART_NS) >= shorter_ns / 2;
}

static bool are_of_one_job(const struct member *a, const struct member *b)
{
    if (*a->job && *b->job)
        return a->job == b->job;
    /* Foreign files have a rank but no job. */
    if (a->job == b->job && a->rank >= 0 && b->rank >= 0)
        return true;
    /* Where no launcher says so, collectives show that a process has partners. */
    return a->collective && b->collective && a->has_epoch && b->has_epoch;
}

bool members_cooperate(const struct member *a, const struct member *b)
{
    if (a->recording == b->recording)
        return run_together(a, b);
    return are_of_one_job(a, b) && (!a->has_epoch || !b->has_epoch || run_together(a, b));
}

static char *member_name(const struct member *member, const struct members *members)
{
    if (!member->one_of_several)
        return xstrdup(member->process);
    if (members->list.items[0].recording == members->list.items[members->list.count - 1].recording)
        return xasprintf("GPU %u", member->device);
    return xasprintf("%s GPU %u", member->process, member->device);
}

/* Adds "3" or "0-5" for each row of ranks. False unless every member is a rank of its own. */
static bool name_ranks(struct sentences *names, const struct party *party,
                       const struct members *members)
{
    int64_t *ranks = xcalloc(party->list.count, sizeof *ranks);
    size_t count = party->list.count;
    bool plain = true;

    for (size_t i = 0; i < count; i++) {
        const struct member *member = &members->list.items[party->list.items[i]];

        ranks[i] = member->rank;
        plain &= member->rank >= 0 && !member->one_of_several;
    }
    qsort(ranks, count, sizeof *ranks, stats_by_leading_key);
    for (size_t first = 0, last = 0; plain && first < count; first = ++last) {
        while (last + 1 < count && ranks[last + 1] <= ranks[last] + 1)
            last++;
        sentences_add(names, ranks[last] > ranks[first] ? "%d-%d" : "%d", (int)ranks[first],
                      (int)ranks[last]);
    }
    free(ranks);
    return plain;
}

char *party_name(const struct party *party, const struct members *members)
{
    const struct member *first = &members->list.items[party->list.items[0]];
    size_t count = party->list.count;
    struct sentences names = {0};

    if (count == 1)
        return member_name(first, members);

    bool ranks = name_ranks(&names, party, members);
    for (size_t i = 0; !ranks && i < MIN_OF(count, MOST_NAMED + 1); i++)
        *LIST_ADD(&names.list) = member_name(&members->list.items[party->list.items[i]], members);

    const char *things = ranks ? "ranks" : first->one_of_several ? "GPUs" : "processes";
    char *list = sentences_join(&names);
    char *name = count == members->list.count ? xasprintf("all %zu %s", count, things)
                 : names.list.count > MOST_NAMED
                     ? xasprintf("%zu of %zu %s", count, members->list.count, things)
                     : xasprintf("%s%s", ranks ? "ranks " : "", list);
    sentences_free(&names);
    free(list);
    return name;
}
