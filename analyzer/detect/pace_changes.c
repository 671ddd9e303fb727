/* Steps, drifts and warm-ups of the time that an iteration takes. */
#include "analyzer/detect/pace.h"
#include "analyzer/detect/segmentation.h"
#include "analyzer/detect/sides.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

enum {
    SEARCHES = 2, /* of the whole time, and of the time outside kernels */
    MOST_EPISODES = 24,
    EIGHTH = 8, /* of the laps before a step: its usual side, if it has hardly any of its own */
};

/* The host's and the device's clocks wander apart by this much. */
static const double LEAST_GROWTH_NS = 2000;

/* A healthy host's speed wanders by a tenth. So more idle time counts if it is this share of the
 * idle time, or of the iteration; or a smaller one, if it lasts for a quarter of the loop. */
static const double OF_IDLE_TIME = 0.3, OF_ITERATION = 0.15, IF_LASTING = 0.1, LASTING = 0.25;

/* Of the time while it lasts. Hosts are less steady than devices, and most programs start slowly.
 */
static const double LEAST_IDLE_SHARE = 0.01, LEAST_WARMUP_SHARE = 0.05;

/* Iterations that have less of their launches in common are two phases of the program. */
static const double LEAST_SHARED = 0.25;

/* A fall in the last part of the loop says too little about all that came before. */
static const double LATEST_FALL = 0.875;

/* Of a step: a level this near to the slow one is the slow one. */
static const double NEAR_SLOW = 0.2;

/* Events cost a launch up to this much more than CUPTI does. */
static const double TIMER_COST_NS = 10e3;

struct search {
    const struct pace *pace;
    bool outside_kernels; /* where the work varies, that part can be steady though the whole is not
                           */
    size_t group, count;  /* laps in a value; values */
    float *excesses;      /* by lap: of an iteration, beyond the usual of its kind and its stall */
    float *charged;       /* by lap: what of that other changes have taken */
    double usual_ns;
};

/* Of excesses. */
struct band {
    double low_ns, high_ns;
};

static const struct band ANY = {-INFINITY, INFINITY};

/* Where a value begins. The last value also holds the laps that are left over. */
static size_t lap_of(const struct search *search, size_t value)
{
    return value == search->count ? search->pace->laps.count : value * search->group;
}

static struct span laps_of(const struct search *search, struct span values)
{
    return (struct span){values.from * search->group, lap_of(search, values.until)};
}

static bool band_holds(struct band band, double excess_ns)
{
    return excess_ns > band.low_ns && excess_ns < band.high_ns;
}

/* Of the laps whose excess lies in the band. */
static double mean_excess_ns(const struct search *search, struct span laps, struct band band)
{
    double sum_ns = 0, iterations = 0;

    for (size_t i = laps.from; i < laps.until; i++) {
        if (!band_holds(band, search->excesses[i]))
            continue;
        sum_ns += (double)search->excesses[i] * search->pace->laps.items[i].round->count;
        iterations += search->pace->laps.items[i].round->count;
    }
    return sum_ns / iterations;
}

/* Each excess is taken as a share of what is usual for its own kind, or for all. */
static struct shifts shifts_of_excess(const struct search *search, bool by_own_kind)
{
    float *values = xcalloc(search->count, sizeof *values);

    for (size_t value = 0; value < search->count; value++) {
        struct span laps = laps_of(search, (struct span){value, value + 1});
        double usual_ns = by_own_kind ? search->pace->laps.items[value].usual_ns : search->usual_ns;

        values[value] = (float)log(greater(1 + mean_excess_ns(search, laps, ANY) / usual_ns, 0.01));
    }

    struct shifts shifts = shifts_find(values, search->count, log1p(LEAST_CHANGE), SEARCHES);
    free(values);
    return shifts;
}

/* A slower device costs each kind of iteration the same share, and a slower host the same time. On
 * the wrong scale, every run of one kind has a level of its own. So the simpler course is taken. */
static struct shifts find_shifts(struct search *search)
{
    const struct pace *pace = search->pace;

    for (size_t i = 0; i < pace->laps.count; i++) {
        const struct lap *lap = &pace->laps.items[i];
        double ns = search->outside_kernels ? lap_idle_ns(pace, lap) - lap->usual_idle_ns
                                            : round_pace_ns(lap->round) - lap->usual_ns;

        search->excesses[i] = (float)(ns - (lap->stalled ? lap->spike_ns / lap->round->count : 0));
        search->usual_ns += lap->usual_ns / (double)pace->laps.count;
    }

    bool by_own_kind = !search->outside_kernels && search->group == 1;
    struct shifts first = shifts_of_excess(search, by_own_kind);
    if (!by_own_kind || pace->kinds < 2 || first.list.count < 2)
        return first;

    struct shifts second = shifts_of_excess(search, false);
    bool is_simpler = second.list.count > 0 && second.list.count < first.list.count;
    free(is_simpler ? first.list.items : second.list.items);
    return is_simpler ? second : first;
}

/* The lap, near the start of a value, at which the excess goes from one level to another. */
static size_t edge_near(const struct search *search, size_t value, double from_ns, double to_ns)
{
    struct span near = {value - MIN_OF(value, 2), MIN_OF(value + 2, search->count)};

    if (search->group == 1 || value == 0 || value == search->count)
        return lap_of(search, value);
    near = laps_of(search, near);
    return MIN_OF(
        near.from + find_turn(search->excesses + near.from, near.until - near.from, from_ns, to_ns),
        search->pace->laps.count - 1);
}

static bool is_host_wander(const struct breakdown *breakdown, double growth_ns, double length)
{
    double usual_ns = account_working_ns(&breakdown->account[USUAL]);

    return factor_metric(breakdown->main) != METRIC_DURATION &&
           growth_ns < OF_IDLE_TIME * account_idle_ns(&breakdown->account[USUAL]) &&
           growth_ns < (length >= LASTING ? IF_LASTING : OF_ITERATION) * usual_ns;
}

/* Whether the contrast shows a slower program, and not other work or the usual wander. */
static bool is_slowdown(const struct search *search, const struct symptom *symptom, bool rises,
                        double growth_ns, double length)
{
    const struct breakdown *breakdown = &symptom->breakdown;
    enum factor main = breakdown->main;
    bool other_work = main == FACTOR_SHAPE || main == FACTOR_AMOUNT;

    if (breakdown->shared_launches <=
        LEAST_SHARED * lesser(breakdown->launches[USUAL], breakdown->launches[SLOW]))
        return false;
    if (other_work && search->pace->iterations->pacing == PACING_ARRIVALS)
        return false;
    if (!rises && (other_work || main == FACTOR_CHOICE))
        return false;
    /* Idle time that only makes up for faster kernels costs nothing. */
    if (search->outside_kernels && breakdown->ns[FACTOR_DURATION] < -growth_ns / 2)
        return false;
    /* Nor does a little that falls in some iterations with less work, or that an estimate
     * has only moved there from the kernels. */
    if ((length < LASTING || run_is_estimated(search->pace->all->run)) &&
        symptom->after_ns < (1 + LEAST_CHANGE) * symptom->before_ns)
        return false;
    return !is_host_wander(breakdown, growth_ns, length);
}

/* Weighs the usual laps so that the kinds which take turns are mixed as in the slow ones. */
static float *like_weights(const struct pace *pace, const uint8_t *sides)
{
    float *weights = xcalloc(pace->iterations->rounds.count, sizeof *weights);
    double(*counts)[NEITHER + 1] = xcalloc(pace->kinds + 1, sizeof *counts), all[NEITHER + 1] = {0};

    for (const struct lap *lap = pace->laps.items; lap < pace->laps.items + pace->laps.count;
         lap++) {
        counts[lap->kind][sides[lap_index(pace, lap)]]++;
        all[sides[lap_index(pace, lap)]] += lap->kind > 0;
    }
    for (const struct lap *lap = pace->laps.items; lap < pace->laps.items + pace->laps.count;
         lap++) {
        const double *of_kind = counts[lap->kind];
        bool weighed = lap->kind > 0 && sides[lap_index(pace, lap)] == USUAL && all[SLOW] > 0;

        weights[lap_index(pace, lap)] =
            weighed ? (float)(of_kind[SLOW] / all[SLOW] / (of_kind[USUAL] / all[USUAL])) : 1;
    }
    free(counts);
    return weights;
}

/* One lap, as that with the prefill of a request, must not decide what a level is made of. */
static size_t slowest_of(const struct search *search, struct span laps)
{
    size_t slowest = laps.from;

    for (size_t i = laps.from; i < laps.until; i++)
        slowest = search->excesses[i] > search->excesses[slowest] ? i : slowest;
    return slowest;
}

static struct symptom *contrast(const struct search *search, enum finding_kind kind,
                                struct span usual, struct band band, struct span slow,
                                struct symptoms *symptoms)
{
    const struct pace *pace = search->pace;
    uint8_t *sides = sides_new(pace->all);

    for (size_t i = 0; i < pace->laps.count; i++) {
        bool is_slow = i >= slow.from && i < slow.until;

        if (!pace->laps.items[i].stalled && (is_slow || (i >= usual.from && i < usual.until &&
                                                         band_holds(band, search->excesses[i]))))
            sides[lap_index(pace, &pace->laps.items[i])] = is_slow ? SLOW : USUAL;
    }

    if (search->group == 1 && slow.until - slow.from >= LEAST_VALUES)
        sides[lap_index(pace, &pace->laps.items[slowest_of(search, slow)])] = NEITHER;

    float *weights = like_weights(pace, sides);
    struct symptom *symptom = sides_contrast(pace->all, sides, weights, kind, symptoms);
    free(weights);
    free(sides);
    return symptom;
}

/* What some laps took beyond a level, but for what changes within them have taken. */
static double charge(const struct search *search, struct span laps, double level_ns)
{
    double lost_ns = 0;

    for (size_t i = laps.from; i < laps.until; i++) {
        double ns = search->excesses[i] - search->charged[i] - level_ns;

        lost_ns += ns * search->pace->laps.items[i].round->count;
        search->charged[i] += (float)ns;
    }
    return lost_ns;
}

static int64_t time_of(const struct search *search, size_t lap)
{
    const struct pace *pace = search->pace;

    return pace->laps.items[MIN_OF(lap, pace->laps.count - 1)].round->from_ns;
}

static void place(const struct search *search, struct symptom *symptom,
                  const struct episode *episode, struct span laps)
{
    size_t doubt = (episode->doubt + 1) * search->group;

    symptom->from_start = laps.from == 0;
    symptom->at = sides_moment(symptom, time_of(search, laps.from));
    if (laps.until < search->pace->laps.count)
        symptom->until = sides_moment(symptom, time_of(search, laps.until));
    symptom->earliest_ns = time_of(search, laps.from - MIN_OF(laps.from, doubt));
    symptom->latest_ns = time_of(search, laps.from + doubt);
    if (episode->kind == FINDING_DRIFT && episode->settled < search->count)
        symptom->settled_ns = time_of(search, episode->settled * search->group);
    symptom->least_share = episode->kind == FINDING_WARMUP      ? LEAST_WARMUP_SHARE
                           : symptom->metric != METRIC_DURATION ? LEAST_IDLE_SHARE
                                                                : LEAST_SHARE;
}

/* Whether the timer changed between two moments, and can have added so much to an iteration. */
static bool is_timers(const struct symptom *symptom, const struct run *run, int64_t from_ns,
                      int64_t until_ns)
{
    if (symptom->after_ns - symptom->before_ns > TIMER_COST_NS * symptom->breakdown.launches[SLOW])
        return false;
    for (size_t i = 0; i < run->spans.count; i++)
        if (run->spans.items[i].kind == TRACE_SPAN_TIMER_CHANGE &&
            run->spans.items[i].time_ns >= from_ns && run->spans.items[i].time_ns <= until_ns)
            return true;
    return false;
}

/* The level from which a step rises. Laps that lie further below it than the step is high are from
 * before an earlier change, which has its own cost. */
static struct band band_before(const struct search *search, const struct episode *step)
{
    double height = step->after - step->before;

    return (struct band){search->usual_ns * expm1(step->before - height),
                         search->usual_ns * expm1(step->before + height / 2)};
}

static void add_episode(const struct search *search, const struct episode *episode,
                        struct symptoms *symptoms)
{
    bool rises = episode->after > episode->before, is_warmup = episode->kind == FINDING_WARMUP;
    struct span usual = laps_of(search, episode->usual), slow = laps_of(search, episode->slow);

    /* A program that is faster for a while has lost nothing. */
    if (!rises && !is_warmup &&
        (episode->until < search->count ||
         (double)episode->at > LATEST_FALL * (double)search->count))
        return;
    if (usual.from > usual.until || slow.from >= slow.until)
        return;

    /* Another change can follow at once, but a few laps would show only their noise. */
    if (rises)
        slow.until =
            MAX_OF(slow.until, MIN_OF(slow.from + LEAST_VALUES, lap_of(search, episode->until)));

    double slow_ns = mean_excess_ns(search, slow, ANY);
    struct band band = ANY;
    if (rises && episode->kind == FINDING_STEP && usual.until - usual.from < LEAST_VALUES) {
        usual.from = usual.until - MIN_OF(usual.until, MAX_OF(usual.until / EIGHTH, LEAST_VALUES));
        if (search->group == 1)
            band = band_before(search, episode);
    }

    double usual_ns = mean_excess_ns(search, usual, band);
    double from_ns = rises ? usual_ns : slow_ns, to_ns = rises ? slow_ns : usual_ns;
    struct span laps = {edge_near(search, episode->at, from_ns, to_ns),
                        edge_near(search, episode->until, to_ns, from_ns)};
    struct span lossy = rises || is_warmup ? laps : (struct span){slow.from, laps.from};
    if (!(slow_ns - usual_ns >= greater(LEAST_CHANGE * search->usual_ns, LEAST_GROWTH_NS)) ||
        lossy.from >= lossy.until)
        return;

    struct symptom *symptom = contrast(search, episode->kind, usual, band, slow, symptoms);
    double length = (double)(lossy.until - lossy.from) / (double)search->pace->laps.count;
    if (!symptom)
        return;
    if (!is_slowdown(search, symptom, rises, slow_ns - usual_ns, length) ||
        is_timers(symptom, search->pace->all->run, time_of(search, MIN_OF(usual.from, slow.from)),
                  time_of(search, MAX_OF(usual.until, slow.until)))) {
        symptoms_pop(symptoms);
        return;
    }
    /* A drift that is there from the start has no usual laps, only the level that it starts from.
     */
    if (rises && usual.until > laps.from)
        usual_ns = lesser(usual_ns, search->usual_ns * expm1(episode->before));
    if (episode->returned > episode->until)
        lossy.until = lap_of(search, episode->returned);
    symptom->lost_ns = charge(search, lossy, usual_ns);
    place(search, symptom, episode, laps);
    if (!rises) {
        symptom->after_ns = symptom->before_ns;
        symptom->before_ns = account_working_ns(&symptom->breakdown.account[SLOW]);
    }
}

/* Whether a known change holds it. An earlier step of the kernels holds none outside them. */
static bool is_known(const struct search *search, const struct episode *episode,
                     const struct symptom *known, size_t count)
{
    struct span slow = laps_of(search, episode->slow);
    int64_t middle_ns = time_of(search, (slow.from + slow.until) / 2);
    int64_t from_ns =
        time_of(search, (episode->at - MIN_OF(episode->at, episode->doubt)) * search->group);

    for (const struct symptom *change = known; change != known + count; change++)
        if (pace_change_holds(change, middle_ns) &&
            (!search->outside_kernels || change->breakdown.main >= FACTOR_SERIAL ||
             change->kind == FINDING_DRIFT || change->latest_ns >= from_ns))
            return true;
    return false;
}

static double median_of(const struct search *search, size_t from, size_t until)
{
    struct span laps = laps_of(search, (struct span){from, until});

    return stats_sample_quantile(search->excesses + laps.from, laps.until - laps.from, 0.5);
}

/* Values are ratios, so equal delays to large and small kinds of iteration look like noise, and a
 * step among them can be cut late. The end of its usual side then shows the slow level already. */
static struct episode at_its_edge(const struct search *search, struct episode step)
{
    size_t from = step.usual.from, part = (step.usual.until - from) / EIGHTH;

    if (step.kind != FINDING_STEP || step.after < step.before || search->group > 1 ||
        from > step.usual.until || part < LEAST_STRETCH)
        return step;

    double first_ns = median_of(search, from, from + part);
    double slow_ns = median_of(search, step.slow.from, step.slow.until);
    if (slow_ns > first_ns && median_of(search, step.usual.until - part, step.usual.until) >
                                  slow_ns - NEAR_SLOW * (slow_ns - first_ns))
        step.at = step.usual.until = step.slow.from =
            from + find_turn(search->excesses + from, step.slow.until - from, first_ns, slow_ns);
    return step;
}

/* How many values lie in the loop's first moments, in which it settles. */
static size_t count_start_up(const struct search *search)
{
    size_t count = 1;

    while (count < search->count &&
           time_of(search, count * search->group) - time_of(search, 0) < START_UP_NS)
        count++;
    return run_has_beginning(search->pace->all->run) ? count : 0;
}

/* So that a change which this search finds around it does not cost the same time again. */
static void note_charge(const struct search *search, const struct symptom *known)
{
    const struct pace *pace = search->pace;
    double iterations = 0;

    if (search->outside_kernels && known->breakdown.main < FACTOR_SERIAL)
        return;
    for (size_t i = 0; i < pace->laps.count; i++)
        if (pace_change_holds(known, time_of(search, i)))
            iterations += pace->laps.items[i].round->count;
    for (size_t i = 0; i < pace->laps.count; i++)
        if (pace_change_holds(known, time_of(search, i)))
            search->charged[i] += (float)(known->lost_ns / iterations);
}

/* Adds the changes that no search before it, from index `first` on, has found. */
static void search_for_changes(struct search search, struct symptoms *symptoms, size_t first)
{
    size_t laps = search.pace->laps.count, known = symptoms->list.count;

    search.count = laps / search.group;
    search.excesses = xcalloc(laps, sizeof *search.excesses);
    search.charged = xcalloc(laps, sizeof *search.charged);

    for (size_t i = first; i < known; i++)
        note_charge(&search, &symptoms->list.items[i]);

    struct shifts shifts = find_shifts(&search);
    struct episodes episodes = episodes_after(&shifts, search.count, count_start_up(&search), NULL);
    /* The latest first, so that a change within another takes its own cost out of that. */
    for (size_t i = MIN_OF(episodes.list.count, MOST_EPISODES); i-- > 0;) {
        struct episode episode = at_its_edge(&search, episodes.list.items[i]);

        if (!is_known(&search, &episode, symptoms->list.items + first, known - first))
            add_episode(&search, &episode, symptoms);
    }
    free(episodes.list.items);
    free(shifts.list.items);
    free(search.excesses);
    free(search.charged);
}

void detect_pace_changes(const struct pace *pace, struct symptoms *symptoms)
{
    size_t first = symptoms->list.count;
    /* Twice the spacing, so that nearly every value holds a spike. */
    size_t group = MIN_OF(2 * pace->spacing, pace->laps.count / LEAST_VALUES);

    if (pace->laps.count < LEAST_VALUES)
        return;
    search_for_changes((struct search){.pace = pace, .group = 1}, symptoms, first);
    if (pace->spacing > 1 && group > 1)
        search_for_changes((struct search){.pace = pace, .group = group}, symptoms, first);
    search_for_changes((struct search){.pace = pace, .group = 1, .outside_kernels = true}, symptoms,
                       first);
}
