/* Iterations in which the device stood idle far longer than in those around them. */
#include "analyzer/detect/pace.h"
#include "analyzer/detect/periodicity.h"
#include "analyzer/detect/sides.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* Every machine has some stalls at random. With no period, they must cost this much of the time. */
static const double LEAST_RANDOM_SHARE[METRIC_COUNT] = {
    [METRIC_DURATION] = 0.01, [METRIC_WAIT] = 0.005, [METRIC_GAP] = 0.01};

/* Frequent spikes that span this share of the loop are its steady pace. */
static const double THROUGHOUT = 0.7;

/* Stalls are part of a change of pace if there are so many, and this share of their cost lies in
 * it.
 */
enum {
    LEAST_RECURRING = 3
};
static const double WITHIN = 0.9;

/* A few long stalls among many that are this many times shorter are another thing. */
static const double FAR_SHORTER = 10;

/* Of all stalls: those of one metric that cost less would only blur when the others began. */
static const double LEAST_OF_ALL = 0.01;

struct stall {
    size_t round;
    enum metric metric; /* a duration is that of transfers */
    double lost_ns;
};

struct stalls {
    LIST(struct stall) list; /* in order */
};

static const enum part metric_parts[] = {PART_TRANSFERS, PART_WAITING, PART_HOST};

static enum metric metric_of(const struct round *round, const struct account *usual)
{
    enum metric most = METRIC_GAP;
    double most_ns = round->account.ns[PART_IDLE];

    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        double ns = round->account.ns[metric_parts[metric]] -
                    usual->ns[metric_parts[metric]] * round->count;

        if (ns > most_ns) {
            most_ns = ns;
            most = metric;
        }
    }
    return most;
}

/* Frequent spikes that no change of pace accounts for are stalls after all, unless they never stop.
 */
static void mark_bursts(struct pace *pace, const struct symptoms *symptoms, size_t first)
{
    size_t low = SIZE_MAX, high = 0;

    for (int marking = 0; marking < 2; marking++) {
        for (size_t i = 0; i < pace->laps.count; i++) {
            struct lap *lap = &pace->laps.items[i];

            if (lap->stalled || !lap_could_stall(lap) ||
                pace_change_at(symptoms, first, lap->round->from_ns))
                continue;
            low = MIN_OF(low, i);
            high = MAX_OF(high, i);
            lap->stalled = marking && (double)(high - low + 2 * pace->spacing) <
                                          THROUGHOUT * (double)pace->laps.count;
        }
    }
}

/* Other work between two iterations, as a compiler's trial runs, counts by its long idle times. */
static struct stalls list_stalls(const struct pace *pace)
{
    const struct round *rounds = pace->iterations->rounds.items;
    const struct lap *laps = pace->laps.items;
    struct stalls stalls = {0};
    struct account usual;

    iterations_mean(pace->iterations, INT64_MIN, INT64_MAX, &usual);
    for (const struct lap *lap = laps; lap < laps + pace->laps.count; lap++) {
        const struct round *between = lap > laps ? lap[-1].round + 1 : lap->round;

        for (; between < lap->round; between++)
            if (between->loop == LOOP_NONE && between->long_idle_ns > lap->usual_ns)
                *LIST_ADD(&stalls.list) = (struct stall){
                    between - rounds, metric_of(between, &usual), between->long_idle_ns};
        if (lap->stalled)
            *LIST_ADD(&stalls.list) =
                (struct stall){lap_index(pace, lap), metric_of(lap->round, &usual), lap->spike_ns};
    }
    return stalls;
}

/* The length from which on stalls count: far shorter ones than those that cost most are left out,
 * unless they cost as much. */
static double least_length_ns(const struct stalls *stalls, enum metric metric)
{
    double longest_ns = 0, long_ns = 0, short_ns = 0;

    for (size_t i = 0; i < stalls->list.count; i++)
        if (stalls->list.items[i].metric == metric)
            longest_ns = greater(longest_ns, stalls->list.items[i].lost_ns);
    for (size_t i = 0; i < stalls->list.count; i++) {
        const struct stall *stall = &stalls->list.items[i];

        if (stall->metric == metric)
            *(stall->lost_ns * FAR_SHORTER < longest_ns ? &short_ns : &long_ns) += stall->lost_ns;
    }
    return short_ns * FAR_SHORTER < long_ns ? longest_ns / FAR_SHORTER : 0;
}

/* A stall as the pace changes, or stalls that come only while it is changed, are that event. It is
 * explained by whichever cost more, the stalls counting half. */
static void join_to_change(const struct pace *pace, struct symptom *change, struct symptom *stalls)
{
    struct symptom old = *change;
    struct account mean;
    double iterations =
        iterations_mean(pace->iterations, change->at.time_ns, symptom_end_ns(change), &mean);

    host_breakdown_add(&change->breakdown.host, &stalls->breakdown.host,
                       (double)stalls->episodes / greater(iterations, 1));
    /* Stalls that keep coming are part of the new pace. */
    if (stalls->episodes >= LEAST_RECURRING && change->after_ns > change->before_ns) {
        change->after_ns += stalls->lost_ns / greater(iterations, 1);
        change->breakdown.account[SLOW].ns[metric_parts[stalls->metric]] +=
            stalls->lost_ns / greater(iterations, 1);
    }
    if (stalls->lost_ns > 2 * change->lost_ns) {
        change->metric = stalls->metric;
        change->series = stalls->series;
        change->usual = stalls->usual;
        change->slow = stalls->slow;
        change->idle_share = stalls->idle_share;
        change->breakdown.main = stalls->breakdown.main;
        stalls->usual = old.usual;
        stalls->slow = old.slow;
    }
    change->lost_ns += stalls->lost_ns;
    change->stalled_ns += stalls->lost_ns;
    for (size_t i = 0; i < stalls->outliers.count; i++)
        *LIST_ADD(&change->outliers) = stalls->outliers.items[i];
}

static struct symptom *change_behind(const struct pace *pace, const struct stalls *stalls,
                                     const uint8_t *sides, const struct symptoms *symptoms,
                                     size_t first)
{
    struct symptom *change = NULL;
    double all_ns = 0, within_ns = 0;
    size_t count = 0;
    bool at_onset = false;

    for (const struct stall *stall = stalls->list.items;
         stall < stalls->list.items + stalls->list.count; stall++) {
        int64_t time_ns = pace->iterations->rounds.items[stall->round].from_ns;
        struct symptom *around = pace_change_at(symptoms, first, time_ns);

        if (sides[stall->round] != SLOW)
            continue;
        change = change ? change : around;
        all_ns += stall->lost_ns;
        within_ns += around && around == change ? stall->lost_ns : 0;
        count += around && around == change;
        at_onset |= around && around->kind == FINDING_STEP && time_ns <= around->latest_ns;
    }
    return within_ns >= WITHIN * all_ns && (count >= LEAST_RECURRING || at_onset) ? change : NULL;
}

static void describe(struct symptom *symptom, const struct pace *pace, const uint8_t *sides)
{
    const struct round *rounds = pace->iterations->rounds.items;
    LIST(float) times_ns = {0};

    for (size_t i = 0; i < pace->iterations->rounds.count; i++)
        if (sides[i] == SLOW)
            *LIST_ADD(&times_ns) = (float)iteration_ns(round_worst(&rounds[i]));
    symptom->at = sides_moment(symptom, symptom->outliers.items[0].time_ns);
    symptom->earliest_ns = symptom->latest_ns = symptom->at.time_ns;
    symptom->after_ns = stats_select(times_ns.items, times_ns.count, 0.5);
    /* Slow iterations can be of a kind that is shorter than the mean one. */
    if (symptom->before_ns >= symptom->after_ns)
        symptom->before_ns =
            greater(symptom->after_ns - symptom->lost_ns / (double)times_ns.count, 1);
    symptom->episodes = (int64_t)times_ns.count;
    if (periodicity_of(symptom->outliers.items, symptom->outliers.count).period_ns == 0)
        symptom->least_share = LEAST_RANDOM_SHARE[symptom->metric];
    free(times_ns.items);
}

static void add_stalls(const struct pace *pace, const struct stalls *stalls, enum metric metric,
                       struct symptoms *symptoms, size_t first)
{
    double least_ns = least_length_ns(stalls, metric), lost_ns = 0, all_ns = 0;
    uint8_t *sides = sides_new(pace->all);

    for (size_t i = 0; i < pace->laps.count; i++)
        if (!pace->laps.items[i].stalled)
            sides[lap_index(pace, &pace->laps.items[i])] = USUAL;
    for (const struct stall *stall = stalls->list.items;
         stall < stalls->list.items + stalls->list.count; stall++) {
        if (stall->metric == metric && stall->lost_ns >= least_ns) {
            sides[stall->round] = SLOW;
            lost_ns += stall->lost_ns;
        }
        all_ns += stall->lost_ns;
    }

    struct symptom *symptom =
        lost_ns > LEAST_OF_ALL * all_ns
            ? sides_contrast(pace->all, sides, NULL, FINDING_OUTLIERS, symptoms)
            : NULL;
    if (symptom && symptom->outliers.count == 0) {
        /* None of the launches that were kept shows the stalls. */
        symptoms_pop(symptoms);
    } else if (symptom) {
        struct symptom *change = change_behind(pace, stalls, sides, symptoms, first);

        symptom->lost_ns = lost_ns;
        describe(symptom, pace, sides);
        if (change) {
            join_to_change(pace, change, symptom);
            symptoms_pop(symptoms);
        }
    }
    free(sides);
}

void detect_stalls(struct pace *pace, struct symptoms *symptoms, size_t first)
{
    mark_bursts(pace, symptoms, first);

    struct stalls stalls = list_stalls(pace);
    for (enum metric metric = 0; stalls.list.count && metric < METRIC_COUNT; metric++)
        add_stalls(pace, &stalls, metric, symptoms, first);
    free(stalls.list.items);
}
