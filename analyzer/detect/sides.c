#include "analyzer/detect/sides.h"

#include "analyzer/contrast/host_profile.h"
#include "analyzer/model/stats.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the main factor: a kernel that bears less is not named. */
static const double LEAST_BURDEN = 0.02;

/* Waits and gaps count as slow from this share of those in which most of the time is. */
static const double LEAST_OF_COSTLY = 0.25;

/* Iterations: in fewer, where the first and the last timed launch lie decides the count. */
static const double LEAST_COUNTED = 16;

/* Of a shape whose launches were all timed, which a long run keeps only a sample of. */
static const double LEAST_DOUBT = 0.01;

struct culprit {
    const struct series *series;
    const struct point *point;
    float ns;
};

struct contrasting {
    const struct run *run;
    const struct iterations *iterations;
    const uint8_t *sides;
    const float *weights;
    /* By round. These are read for every launch, so they are packed apart from the rounds. */
    int64_t *starts_ns;
    float *rests_ns;
    float (*shares)[2]; /* under a budget: see share_among_alike() */
    double iteration_count[2], kernels[2], transfers[2];
    struct account account[2];
    LIST(struct usage) usages;
    const struct series **series;            /* by shape: the one with the most launches */
    struct culprit (*longest)[METRIC_COUNT]; /* by round; a duration is that of a transfer */
};

uint8_t *sides_new(const struct device_tracks *all)
{
    size_t count = all->run->devices.items[all->device].iterations.rounds.count;

    return memset(xcalloc(count + 1, 1), NEITHER, count);
}

/* The round that holds a launch, searched onwards from that of the launch before. */
static size_t round_of(const struct contrasting *c, size_t near, const struct point *point)
{
    size_t reach = 1, count = c->iterations->rounds.count;

    for (; near + reach < count && c->starts_ns[near + reach] <= point->start_ns; reach *= 2)
        near += reach;
    while (reach /= 2)
        near += near + reach < count && c->starts_ns[near + reach] <= point->start_ns ? reach : 0;
    return near;
}

static double weight_of(const struct contrasting *c, size_t round)
{
    return c->weights ? c->weights[round] : 1;
}

static void add_lane(struct usage *usage, int side, uint32_t flags, double weight)
{
    usage->pageable[side] += flags & TRACE_LANE_PAGEABLE ? weight : 0;
    usage->pinned[side] += flags & TRACE_LANE_PINNED ? weight : 0;
    usage->legacy[side] += flags & TRACE_LANE_LEGACY_STREAM ? weight : 0;
}

/* A budget times a shape more in one stretch than in another. Its ordinals count every launch, so
 * they give the number on a side, if they span most of it. Otherwise this returns 0. */
static double count_by_ordinals(const struct contrasting *c, const struct series *series, int side)
{
    const struct point *points = series->points.items;
    double launches = 0, iterations = 0;

    for (size_t i = 1, at = round_of(c, 0, points); i < series->points.count; i++) {
        size_t before = at;

        at = round_of(c, at, &points[i]);
        if (c->sides[before] != side || c->sides[at] != side)
            continue;
        if (weight_of(c, at) != 1)
            return 0;
        launches += (uint32_t)(points[i].ordinal - points[i - 1].ordinal);
        for (; before < at; before++)
            iterations += c->iterations->rounds.items[before].count;
    }
    return iterations > greater(c->iteration_count[side] / 2, LEAST_COUNTED)
               ? launches / iterations * c->iteration_count[side]
               : 0;
}

/* Iterations of one kind launch the same kernels, whichever of them a budget happened to time. So a
 * launch in one of them stands for some on each side, as that side has iterations of the kind. */
static void share_among_alike(struct contrasting *c)
{
    const struct round *rounds = c->iterations->rounds.items;
    LIST(int64_t) keys = {0};

    c->shares = xcalloc(c->iterations->rounds.count, sizeof *c->shares);
    for (size_t i = 0; i < c->iterations->rounds.count; i++) {
        if (c->sides[i] != NEITHER && rounds[i].kind > KIND_AFTER_ARRIVAL)
            *LIST_ADD(&keys) = (int64_t)((uint64_t)rounds[i].kind << 32 | i);
        else if (c->sides[i] != NEITHER)
            c->shares[i][c->sides[i]] = (float)weight_of(c, i);
    }
    if (keys.count > 1)
        qsort(keys.items, keys.count, sizeof *keys.items, stats_by_leading_key);
    for (size_t first = 0, end = 0; first < keys.count;) {
        double all = 0, weighted[2] = {0};

        for (; end < keys.count && keys.items[end] >> 32 == keys.items[first] >> 32; end++) {
            uint32_t i = (uint32_t)keys.items[end];

            all += rounds[i].count;
            weighted[c->sides[i]] += weight_of(c, i) * rounds[i].count;
        }
        for (; first < end; first++)
            for (int side = USUAL; side <= SLOW; side++)
                c->shares[(uint32_t)keys.items[first]][side] = (float)(weighted[side] / all);
    }
    free(keys.items);
}

/* Adds to `alike` the launches that each side has, by those shares or else by ordinals. */
static void add_series(struct contrasting *c, const struct series *series, struct usage *usage,
                       double alike[2])
{
    const struct trace_lane *lanes = trace_catalog_lanes(c->run->catalog);
    double sums[2][METRIC_COUNT] = {0}, known[2] = {0}, launches[2] = {0}, shared[2] = {0};
    size_t at = 0;

    for (const struct point *point = series->points.items;
         point < series->points.items + series->points.count; point++) {
        int side = c->sides[at = round_of(c, at, point)];
        if (side == NEITHER)
            continue;

        double stands_for = series_weight(series, point) * series->scale;
        double weight = stands_for * weight_of(c, at);
        float rest_ns = c->rests_ns[at];
        float ns[] = {point->ns[METRIC_DURATION], point->ns[METRIC_WAIT], point->ns[METRIC_GAP]};
        if (rest_ns > 0 && ns[METRIC_GAP] > rest_ns / 2)
            ns[METRIC_GAP] = MAX_OF(ns[METRIC_GAP] - rest_ns, 0);
        launches[side] += weight;
        if (c->shares) {
            shared[USUAL] += stands_for * c->shares[at][USUAL];
            shared[SLOW] += stands_for * c->shares[at][SLOW];
        }
        add_lane(usage, side, lanes[point->lane].flags, weight);
        known[side] += isnan(ns[METRIC_GAP]) ? 0 : weight;
        usage->hidden_ns[side] += weight * ns[METRIC_DURATION] * point->overlap / 100;
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
            struct culprit *longest = &c->longest[at][metric];

            sums[side][metric] += weight * greater(ns[metric], 0);
            if (ns[metric] > longest->ns &&
                (metric != METRIC_DURATION || usage->kind >= TRACE_COPY))
                *longest = (struct culprit){series, point, ns[metric]};
        }
    }

    double counted[2] = {0};
    for (int side = USUAL; side <= SLOW && series->scale > 1; side++)
        counted[side] = count_by_ordinals(c, series, side);
    for (int side = USUAL; side <= SLOW; side++) {
        if (counted[side] > 0 && launches[side] > 0) {
            sums[side][METRIC_DURATION] *= counted[side] / launches[side];
            launches[side] = counted[side];
        }
        alike[side] += counted[USUAL] > 0 && counted[SLOW] > 0 ? counted[side] : shared[side];
        usage->launches[side] += launches[side];
        usage->ns[side][METRIC_DURATION] += sums[side][METRIC_DURATION];
        for (enum metric metric = METRIC_WAIT; known[side] > 0 && metric < METRIC_COUNT; metric++)
            usage->ns[side][metric] += sums[side][metric] * launches[side] / known[side];
    }
}

/* Sets one side to a multiple of itself, or of the other. */
static void scale_usage(struct usage *usage, int side, double factor, int from)
{
    usage->launches[side] = factor * usage->launches[from];
    usage->pageable[side] = factor * usage->pageable[from];
    usage->pinned[side] = factor * usage->pinned[from];
    usage->legacy[side] = factor * usage->legacy[from];
    usage->hidden_ns[side] = factor * usage->hidden_ns[from];
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        usage->ns[side][metric] = factor * usage->ns[from][metric];
}

/* Launches on a side where none was timed are taken to be like those on the other. */
static void recount(struct usage *usage, const double launches[2])
{
    for (int side = USUAL; side <= SLOW; side++) {
        int from = usage->launches[side] > 0 ? side : USUAL + SLOW - side;

        if (usage->launches[from] > 0)
            scale_usage(usage, side, launches[side] / usage->launches[from], from);
    }
}

static double count_seen(const struct contrasting *c, bool of_transfers, int side)
{
    double launches = 0;

    for (size_t i = 0; i < c->usages.count; i++)
        if ((c->usages.items[i].kind >= TRACE_COPY) == of_transfers)
            launches += c->usages.items[i].launches[side];
    return launches;
}

/* How much of the error in a count of launches is this shape's: little, if few were left out. */
static double doubt_of(const struct contrasting *c, const struct usage *usage, int side)
{
    return usage->launches[side] * (1 + LEAST_DOUBT - 1 / c->series[usage->shape]->scale);
}

/* Points are a sample of the launches, and the rounds say how many there really were. */
static void scale_to_one_iteration(struct contrasting *c, bool of_transfers, bool borrows)
{
    struct usage *first = c->usages.items, *end = first + c->usages.count;
    const double *real = of_transfers ? c->transfers : c->kernels;
    double seen[2] = {count_seen(c, of_transfers, USUAL), count_seen(c, of_transfers, SLOW)};
    double doubts[2] = {0};

    for (const struct usage *usage = first; usage < end; usage++)
        for (int side = USUAL; side <= SLOW && (usage->kind >= TRACE_COPY) == of_transfers; side++)
            doubts[side] += doubt_of(c, usage, side);
    for (struct usage *usage = first; usage < end; usage++) {
        double launches[2] = {0};

        for (int side = USUAL; side <= SLOW; side++) {
            int from = seen[side] > 0 || !borrows ? side : USUAL + SLOW - side;
            if (!(seen[from] > 0 && c->iteration_count[side] > 0))
                continue;

            double error = (real[from] - seen[from]) * doubt_of(c, usage, from) / doubts[from];
            double share = greater(usage->launches[from] + error, 0) / greater(real[from], DBL_MIN);
            launches[side] = share * real[side] / c->iteration_count[side];
        }
        if ((usage->kind >= TRACE_COPY) == of_transfers)
            recount(usage, launches);
    }
}

/* Its place is one more than its index, and 0 until it has one. */
static struct usage *usage_of(struct contrasting *c, uint32_t id, uint32_t *place)
{
    const struct trace_shape *shape = run_shape(c->run, id);

    if (*place && c->usages.items)
        return &c->usages.items[*place - 1];

    struct usage *usage = LIST_ADD(&c->usages);
    *usage = (struct usage){
        .name = shape->name, .shape = id, .kind = shape->kind, .size = shape_size(shape)};
    *place = c->usages.count;
    return usage;
}

static void sum_up(struct contrasting *c, uint32_t device)
{
    const struct run *run = c->run;
    uint32_t *places = xcalloc(run->tallies.count, sizeof *places);
    double(*alike)[2] = xcalloc(run->tallies.count, sizeof *alike); /* by usage */
    struct account sums[2] = {0};

    if (run_is_estimated(run))
        share_among_alike(c);
    for (size_t i = 0; i < c->iterations->rounds.count; i++) {
        const struct round *round = &c->iterations->rounds.items[i];

        c->starts_ns[i] = round->from_ns;
        c->rests_ns[i] = (float)(round->account.ns[PART_REST] / round->count);
        if (c->sides[i] != NEITHER) {
            account_add(&sums[c->sides[i]], &round->account, weight_of(c, i));
            c->iteration_count[c->sides[i]] += weight_of(c, i) * round->count;
            c->kernels[c->sides[i]] += weight_of(c, i) * (round->launches - round->transfers);
            c->transfers[c->sides[i]] += weight_of(c, i) * round->transfers;
        }
    }
    for (const struct series *series = run->series.items;
         series < run->series.items + run->series.count; series++) {
        if (series->device != device)
            continue;

        struct usage *usage = usage_of(c, series->shape, &places[series->shape]);
        if (!c->series[series->shape] || series->timed > c->series[series->shape]->timed)
            c->series[series->shape] = series;
        add_series(c, series, usage, alike[places[series->shape] - 1]);
    }

    /* A side with no timed kernel at all is only an estimate, and gets none from the other. */
    bool borrows = c->shares && count_seen(c, false, USUAL) > 0 && count_seen(c, false, SLOW) > 0;
    for (size_t i = 0; borrows && i < c->usages.count; i++)
        if (c->usages.items[i].kind < TRACE_COPY)
            recount(&c->usages.items[i], alike[i]);
    scale_to_one_iteration(c, false, borrows);
    scale_to_one_iteration(c, true, borrows);
    for (int side = USUAL; side <= SLOW; side++)
        account_add(&c->account[side], &sums[side], 1 / greater(c->iteration_count[side], 1));
    free(c->shares);
    free(alike);
    free(places);
}

static void select_side(struct selection *selection, const struct contrasting *c, uint32_t shape,
                        int side, enum metric metric)
{
    LIST(const struct point *) points = {0};
    const struct series *series = shape == TRACE_NO_ID ? NULL : c->series[shape];

    for (size_t i = 0, at = 0; series && i < series->points.count; i++) {
        const struct point *point = &series->points.items[i];

        at = round_of(c, at, point);
        if (c->sides[at] == side && point->sampled && !isnan(point->ns[metric]))
            *LIST_ADD(&points) = point;
    }
    selection_add(selection, points.items, points.count);
    free(points.items);
}

/* Half of the time in the slow rounds' longest launches is in those that are at least this long. */
static double costly_ns(const struct contrasting *c, enum metric metric)
{
    LIST(float) longest = {0};

    for (size_t i = 0; i < c->iterations->rounds.count; i++)
        if (c->sides[i] == SLOW)
            *LIST_ADD(&longest) = c->longest[i][metric].ns;

    double ns = stats_weighted_median(longest.items, longest.count);
    free(longest.items);
    return ns;
}

/* Idle time falls on whichever launch is next, so the slow launches are each round's longest. */
static void select_longest(struct symptom *symptom, const struct contrasting *c)
{
    double least_ns = LEAST_OF_COSTLY * costly_ns(c, symptom->metric);
    LIST(const struct point *) points = {0};

    for (size_t i = 0; i < c->iterations->rounds.count; i++) {
        struct culprit longest = c->longest[i][symptom->metric];

        if (c->sides[i] != SLOW || !longest.point)
            continue;
        if (longest.ns >= least_ns)
            *LIST_ADD(&points) = longest.point;
        if (symptom->kind == FINDING_OUTLIERS)
            *LIST_ADD(&symptom->outliers) =
                (struct outlier){moment_of(longest.point, symptom->metric).time_ns, longest.series,
                                 longest.point, .weight = 1};
    }
    selection_add(&symptom->slow, points.items, points.count);
    free(points.items);
}

static void break_down_host(struct symptom *symptom, const struct contrasting *c)
{
    const struct selection *slow = &symptom->slow;
    size_t count = c->iterations->rounds.count;
    struct host_profile profiles[2];

    if ((symptom->metric == METRIC_DURATION && symptom->breakdown.main != FACTOR_SERIAL) ||
        slow->list.count == 0)
        return;

    float *weights = xcalloc(count, sizeof *weights);
    for (int side = USUAL; side <= SLOW; side++) {
        for (size_t i = 0; i < count; i++)
            weights[i] = c->sides[i] == side ? (float)weight_of(c, i) : 0;
        profiles[side] =
            host_profile_of_rounds(c->run, slow->list.items[slow->list.count / 2]->lane, weights);
    }
    symptom->breakdown.host =
        host_breakdown_of((const struct host_profile *[]){&profiles[USUAL], &profiles[SLOW]},
                          c->iteration_count, breakdown_idle_ns(&symptom->breakdown), true);
    host_profile_free(&profiles[USUAL]);
    host_profile_free(&profiles[SLOW]);
    free(weights);
}

static double mean_duration_ns(const struct selection *selection)
{
    double sum_ns = 0;

    for (size_t i = 0; i < selection->list.count; i++)
        sum_ns += selection->list.items[i]->ns[METRIC_DURATION];
    return sum_ns / (double)selection->list.count;
}

/* A few long launches can slow the iterations and leave the typical launch as it was. They are then
 * the slow ones. */
static void keep_those_that_grew(struct selection *slow, const struct selection *usual)
{
    double slow_ns = mean_duration_ns(slow), growth_ns = slow_ns - mean_duration_ns(usual);
    double typical_growth_ns =
        selection_median(slow, METRIC_DURATION) - selection_median(usual, METRIC_DURATION);
    size_t kept = 0;

    if (!(growth_ns > LEAST_CHANGE * slow_ns && typical_growth_ns < LEAST_OF_COSTLY * growth_ns))
        return;
    for (size_t i = 0; i < slow->list.count; i++)
        if (slow->list.items[i]->ns[METRIC_DURATION] > slow_ns)
            slow->list.items[kept++] = slow->list.items[i];
    slow->list.count = kept ? kept : slow->list.count;
}

static void describe(struct symptom *symptom, const struct contrasting *c)
{
    const struct breakdown *breakdown = &symptom->breakdown;

    symptom->of_program = true;
    symptom->before_ns = account_working_ns(&c->account[USUAL]);
    symptom->after_ns = account_working_ns(&c->account[SLOW]);
    symptom->idle_share = lesser(breakdown->ns[breakdown->main] / symptom->after_ns, 1);
    for (const struct usage *usage = c->usages.items; usage < c->usages.items + c->usages.count;
         usage++)
        if (usage->grown_ns > LEAST_BURDEN * breakdown->ns[breakdown->main])
            symptom_charge(symptom, c->series[usage->shape],
                           usage->grown_ns * c->iteration_count[SLOW]);
    select_side(&symptom->usual, c, breakdown->lead[USUAL], USUAL, symptom->metric);
    if (symptom->metric != METRIC_DURATION || symptom->kind == FINDING_OUTLIERS)
        select_longest(symptom, c);
    if (symptom->slow.list.count == 0)
        select_side(&symptom->slow, c, breakdown->lead[SLOW], SLOW, symptom->metric);
    if (breakdown->main == FACTOR_DURATION && symptom->kind != FINDING_OUTLIERS)
        keep_those_that_grew(&symptom->slow, &symptom->usual);
}

struct symptom *sides_contrast(const struct device_tracks *all, const uint8_t *sides,
                               const float *weights, enum finding_kind kind,
                               struct symptoms *symptoms)
{
    const struct iterations *iterations = &all->run->devices.items[all->device].iterations;
    struct contrasting c = {
        .run = all->run,
        .iterations = iterations,
        .sides = sides,
        .weights = weights,
        .series = xcalloc(all->run->tallies.count, sizeof(const struct series *)),
        .starts_ns = xcalloc(iterations->rounds.count, sizeof *c.starts_ns),
        .rests_ns = xcalloc(iterations->rounds.count, sizeof *c.rests_ns),
        .longest = xcalloc(iterations->rounds.count, sizeof *c.longest),
    };
    struct symptom *symptom = NULL;

    sum_up(&c, all->device);
    /* A bottleneck is the slow side's gaps, set against the same iterations without them. */
    if (c.iteration_count[USUAL] == 0) {
        c.account[USUAL] = c.account[SLOW];
        c.account[USUAL].ns[PART_HOST] = c.account[USUAL].ns[PART_UNTIMED] = 0;
        for (struct usage *usage = c.usages.items; usage < c.usages.items + c.usages.count;
             usage++) {
            usage->launches[USUAL] = usage->launches[SLOW];
            memcpy(usage->ns[USUAL], usage->ns[SLOW], sizeof usage->ns[SLOW]);
            usage->ns[USUAL][METRIC_GAP] = 0;
        }
    }

    struct breakdown breakdown = breakdown_of(c.account, c.usages.items, c.usages.count);
    if (breakdown.lead[SLOW] != TRACE_NO_ID) {
        symptom = symptoms_add(symptoms, kind, factor_metric(breakdown.main),
                               c.series[breakdown.lead[SLOW]]);
        symptom->breakdown = breakdown;
        describe(symptom, &c);
        break_down_host(symptom, &c);
    }
    free(c.usages.items);
    free(c.series);
    free(c.starts_ns);
    free(c.rests_ns);
    free(c.longest);
    return symptom;
}

struct moment sides_moment(const struct symptom *symptom, int64_t time_ns)
{
    const struct series *series = symptom->series;
    size_t next = MIN_OF(series_find(series, time_ns), series->points.count - 1);

    return (struct moment){time_ns, series->points.items[next].launch};
}
