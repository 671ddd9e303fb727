#include "analyzer/contrast/host_profile.h"

#include "analyzer/model/stats.h"

#include <stdlib.h>

/* Of a sum that is kept: enough for all that takes a notable share of an iteration. */
enum {
    MOST_KEPT = 64
};

/* A spell that is busy for this share of its length had no break. */
static const double UNBROKEN = 0.9;

struct period {
    int64_t until_ns, from_ns; /* the end comes first, since they are searched by it */
    double weight;
    double pace; /* iterations a nanosecond; 0 for one that is no round */
};

struct periods {
    LIST(struct period) list; /* apart from each other, in order */
};

/* A thread that feeds only other streams waits longer whenever the program is slow. */
static bool is_elsewhere(const struct run *run, const struct trace_lane *lane, uint32_t thread)
{
    bool launches = false;

    for (size_t i = 0; i < run->launchers.count; i++) {
        const struct trace_lane *other = &run->launchers.items[i];

        if (other->thread == thread && other->device == lane->device &&
            other->stream == lane->stream)
            return false;
        launches |= other->thread == thread;
    }
    return launches && thread != lane->thread;
}

/* The weighted share of a spell that lies in the periods. Calls that were summed over several
 * rounds come with the iterations, so one that stalls has no more of them than the others. */
static double share_within(const struct spell *spell, bool is_call, const struct periods *periods)
{
    const struct period *all = periods->list.items;
    int64_t until_ns = spell->from_ns + MAX_OF((int64_t)spell->length_ns, 1);
    double ns = 0, iterations = 0, all_iterations = 0;

    for (size_t i = stats_lower_bound(all, periods->list.count, sizeof *all, spell->from_ns + 1);
         i < periods->list.count && all[i].from_ns < until_ns; i++) {
        double overlap_ns =
            (double)(MIN_OF(all[i].until_ns, until_ns) - MAX_OF(all[i].from_ns, spell->from_ns));

        ns += all[i].weight * overlap_ns;
        iterations += all[i].weight * all[i].pace * overlap_ns;
        all_iterations += all[i].pace * overlap_ns;
    }
    if (is_call && spell->count > 1 && all_iterations > 0)
        return iterations / all_iterations;
    return ns / (double)(until_ns - spell->from_ns);
}

/* One for each of the run's activities, for the caller to free. */
static struct host_share *shares_within(const struct run *run, uint32_t lane,
                                        const struct periods *periods)
{
    const struct host_log *log = &run->host_log;
    struct host_share *shares = xcalloc(log->activities.count, sizeof *shares);

    for (size_t i = 0; periods->list.count && i < log->spells.count; i++) {
        const struct spell *spell = &log->spells.items[i];
        struct host_share *share = &shares[spell->activity];
        double within =
            share_within(spell, log->activities.items[spell->activity].is_call, periods);

        if (within == 0 || is_elsewhere(run, run_lane(run, lane), spell->thread))
            continue;
        share->activity = &log->activities.items[spell->activity];
        share->ns += within * spell->busy_ns;
        share->count += within * spell->count;
        share->variance += within * spell->variance;
        if (spell->count != 1 && spell->busy_ns >= UNBROKEN * spell->length_ns)
            share->longest_ns = greater(share->longest_ns, spell->busy_ns);
    }
    return shares;
}

static int by_key(const void *left, const void *right)
{
    const struct activity *a = ((const struct host_share *)left)->activity,
                          *b = ((const struct host_share *)right)->activity;

    return a->call_key != b->call_key ? (a->call_key > b->call_key) - (a->call_key < b->call_key)
                                      : (a->key > b->key) - (a->key < b->key);
}

/* Only some calls have a stack. The others are taken to come from the same lines as those. A line
 * with few long calls thus gets much of their time, and little of their count. */
static void spread_stackless(struct host_share *shares, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct host_share *stackless = NULL;
        struct host_share known = {0};

        for (; end < count && shares[end].activity->call_key == shares[first].activity->call_key;
             end++) {
            if (!shares[end].activity->stack) {
                stackless = &shares[end];
                continue;
            }
            known.count += shares[end].count;
            known.ns += shares[end].ns;
        }
        if (!stackless || known.count == 0 || known.ns == 0 || !stackless->activity->is_call)
            continue;

        struct host_share rest = *stackless;
        for (struct host_share *share = shares + first; share < shares + end; share++) {
            share->ns *= share == stackless ? 0 : 1 + rest.ns / known.ns;
            share->count *= share == stackless ? 0 : 1 + rest.count / known.count;
        }
    }
}

/* Takes over the shares. */
static void set_shares(struct host_profile *profile, const struct run *run,
                       struct host_share *shares)
{
    size_t count = 0;

    for (size_t i = 0; i < run->host_log.activities.count; i++)
        if (shares[i].activity)
            shares[count++] = shares[i];
    qsort(shares, count, sizeof *shares, by_key);
    spread_stackless(shares, count);
    profile->is_known = true;
    profile->shares.items = shares;
    profile->shares.count = profile->shares.capacity = count;
}

/* A round may hold many rests, but it begins with one. What fills those is how the program rests.
 */
static size_t resting_activity(const struct run *run, uint32_t lane)
{
    const struct iterations *iterations =
        &run->devices.items[run_lane(run, lane)->device].iterations;
    struct periods rests = {0};
    size_t most = 0;

    for (size_t i = 0; i < iterations->rounds.count; i++) {
        const struct round *round = &iterations->rounds.items[i];
        int64_t rest_ns = (int64_t)(round->account.ns[PART_REST] / round->count);

        if (rest_ns > 0)
            *LIST_ADD(&rests.list) =
                (struct period){round->from_ns + rest_ns, round->from_ns, 1, 0};
    }

    struct host_share *shares = shares_within(run, lane, &rests);
    for (size_t i = 0; i < run->host_log.activities.count; i++)
        most = shares[i].ns > shares[most].ns ? i : most;
    free(shares);
    free(rests.list.items);
    return most;
}

struct host_profile host_profile_of_rounds(const struct run *run, uint32_t lane,
                                           const float *weights)
{
    const struct iterations *iterations =
        &run->devices.items[run_lane(run, lane)->device].iterations;
    struct host_profile profile = {0};
    struct periods periods = {0};
    double rest_ns = 0;

    if (run->host_log.spells.count == 0)
        return profile;
    for (size_t i = 0; i < iterations->rounds.count; i++) {
        const struct round *round = &iterations->rounds.items[i];
        int64_t until_ns = round_until_ns(iterations, round);

        *LIST_ADD(&periods.list) =
            (struct period){until_ns, round->from_ns, weights[i],
                            round->count / greater((double)(until_ns - round->from_ns), 1)};
        profile.iterations += weights[i] * (double)round->count;
        profile.working_ns += weights[i] * account_working_ns(&round->account);
        rest_ns += weights[i] * round->account.ns[PART_REST];
    }

    struct host_share *shares = shares_within(run, lane, &periods);
    if (rest_ns > 0) {
        struct host_share *resting = &shares[resting_activity(run, lane)];

        resting->ns = greater(resting->ns - rest_ns, 0);
    }
    set_shares(&profile, run, shares);
    free(periods.list.items);
    return profile;
}

struct host_profile host_profile_of_gaps(const struct run *run, const struct point *const *points,
                                         size_t count)
{
    struct host_profile profile = {0};
    struct periods gaps = {0};

    if (run->host_log.spells.count == 0 || count == 0)
        return profile;
    for (size_t i = 0; i < count; i++) {
        if (!(points[i]->ns[METRIC_GAP] > 0))
            continue;

        int64_t from_ns = points[i]->start_ns - (int64_t)point_idle_ns(points[i]);
        *LIST_ADD(&gaps.list) =
            (struct period){from_ns + (int64_t)points[i]->ns[METRIC_GAP], from_ns, 1, 0};
        profile.iterations++;
        profile.working_ns += points[i]->ns[METRIC_GAP];
    }
    if (gaps.list.count > 1)
        qsort(gaps.list.items, gaps.list.count, sizeof(struct period), stats_by_leading_key);
    set_shares(&profile, run, shares_within(run, points[0]->lane, &gaps));
    free(gaps.list.items);
    return profile;
}

static void add_share(struct host_profile *sum, struct host_share more)
{
    for (struct host_share *share = sum->shares.items;
         share < sum->shares.items + sum->shares.count; share++) {
        if (share->activity->key == more.activity->key) {
            share->ns += more.ns;
            share->count += more.count;
            share->variance += more.variance;
            share->longest_ns = greater(share->longest_ns, more.longest_ns);
            return;
        }
    }

    struct activity *copy = xcalloc(1, sizeof *copy);
    *copy = activity_copy(more.activity);
    more.activity = copy;
    *LIST_ADD(&sum->shares) = more;
}

static int by_falling_time(const void *left, const void *right)
{
    const struct host_share *a = left, *b = right;

    return (a->ns < b->ns) - (a->ns > b->ns);
}

/* That of the series with the most launches. */
static uint32_t main_lane(const struct run *run, uint32_t device)
{
    const struct series *most = NULL;

    for (const struct series *series = run->series.items;
         series < run->series.items + run->series.count; series++)
        if (series->device == device && series->points.count &&
            (!most || series->timed > most->timed))
            most = series;
    return most ? most->points.items[most->points.count / 2].lane : TRACE_NO_ID;
}

struct host_profile host_profile_of_loop(const struct run *run, uint32_t device)
{
    const struct iterations *iterations = &run->devices.items[device].iterations;
    uint32_t lane = main_lane(run, device);

    if (run->host_log.spells.count == 0 || lane == TRACE_NO_ID)
        return (struct host_profile){0};

    float *weights = xcalloc(iterations->rounds.count, sizeof *weights);
    for (size_t i = 0; i < iterations->rounds.count; i++)
        weights[i] = round_is_judged(iterations, &iterations->rounds.items[i]);

    struct host_profile profile = host_profile_of_rounds(run, lane, weights);
    qsort(profile.shares.items, profile.shares.count, sizeof(struct host_share), by_falling_time);
    free(weights);
    return profile;
}

void host_profile_add_device(struct host_profile *sum, const struct run *run, uint32_t device)
{
    struct host_profile more = host_profile_of_loop(run, device);

    for (size_t i = 0; i < MIN_OF(more.shares.count, MOST_KEPT); i++)
        add_share(sum, more.shares.items[i]);
    if (sum->shares.count > 1)
        qsort(sum->shares.items, sum->shares.count, sizeof(struct host_share), by_key);
    sum->iterations += more.iterations;
    sum->working_ns += more.working_ns;
    sum->is_known |= more.is_known;
    sum->owns_activities = true;
    host_profile_free(&more);
}

const struct host_share *host_profile_find(const struct host_profile *profile,
                                           const struct activity *activity)
{
    struct host_share key = {.activity = activity};

    return profile->shares.count
               ? bsearch(&key, profile->shares.items, profile->shares.count, sizeof key, by_key)
               : NULL;
}

void host_profile_free(struct host_profile *profile)
{
    for (size_t i = 0; profile->owns_activities && i < profile->shares.count; i++) {
        struct activity *activity = (struct activity *)profile->shares.items[i].activity;

        activity_free(activity);
        free(activity);
    }
    free(profile->shares.items);
    *profile = (struct host_profile){0};
}
