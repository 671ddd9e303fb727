#include "analyzer/detect/cost.h"

#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of a change of the program: kernels' own symptoms that bear this share account for it. */
static const double BORNE = 0.5;

/* Of a change of the program: a kernel's change within it that costs less is a side effect. */
static const double TRIFLE = 0.01;

/* A loop is bound by its launches if it has so many gaps an iteration, which take this share. A
 * kernel's change then costs only what shows in the pace, beyond so many times its wander. */
enum {
    LAUNCH_BOUND_GAPS = 8,
    QUARTERS = 4,
};
static const double LAUNCH_BOUND_SHARE = 0.2, WANDERS = 2;

/* A kernel's brief change is set against at least this much of the program's time. Outliers are set
 * against their densest stretch of the second length, and so is a brief change of pace, which is
 * much like a stall. So a long run shows all that a short one would. */
static const double SHORTEST_NS = 1e9, DENSEST_NS = 10e9;

static const struct iterations *iterations_of(const struct run *run, const struct symptom *symptom)
{
    return &run->devices.items[symptom->series->device].iterations;
}

static bool changes_level(const struct symptom *symptom)
{
    return symptom->kind == FINDING_STEP || symptom->kind == FINDING_DRIFT ||
           symptom->kind == FINDING_WARMUP;
}

/* When it was slow: for a fall, that is the time before it. */
static void slow_time_of(const struct symptom *symptom, const struct run *run, int64_t ns[2])
{
    ns[0] = symptom_falls(symptom) ? run->from_ns : symptom->at.time_ns;
    ns[1] = symptom_falls(symptom) ? symptom->at.time_ns
                                   : MIN_OF(symptom_end_ns(symptom), run->until_ns);
}

/* What a kernel's symptom cost within the time of a change of the program. */
static double cost_within(const struct symptom *own, const struct symptom *change,
                          const struct run *run)
{
    int64_t inner[2], outer[2];

    if (!own->series || own->of_program || own->metric != METRIC_DURATION ||
        own->kind == FINDING_SLOW_CLOCK || own->series->device != change->series->device)
        return 0;
    /* A scatter that is there all along cost as much before the change. */
    if (own->from_start && !own->sets_in && !changes_level(own))
        return 0;
    slow_time_of(own, run, inner);
    slow_time_of(change, run, outer);

    double common_ns = (double)(MIN_OF(inner[1], outer[1]) - MAX_OF(inner[0], outer[0]));
    return own->lost_ns * clamped(common_ns / (double)(inner[1] - inner[0] + 1), 0, 1);
}

static bool is_change_of_pace(const struct symptom *symptom)
{
    return symptom->series && symptom->of_program && changes_level(symptom);
}

static bool begin_together(const struct symptom *a, const struct symptom *b)
{
    return a->earliest_ns <= b->latest_ns && b->earliest_ns <= a->latest_ns;
}

enum belonging {
    APART,
    WITHIN_DRIFT,
    SAME_ONSET
};

/* How closely a kernel's symptom belongs to a change of the program. */
static enum belonging belongs(const struct symptom *own, const struct symptom *change,
                              const struct run *run)
{
    if (cost_within(own, change, run) <= 0 || !(changes_level(own) || own->sets_in) ||
        symptom_falls(own) != symptom_falls(change) || own->latest_ns < change->earliest_ns)
        return APART;
    if (begin_together(own, change))
        return SAME_ONSET;
    return change->kind == FINDING_DRIFT ? WITHIN_DRIFT : APART;
}

/* Whether the growth is that of one kernel with launches enough to be judged by itself. */
static bool is_one_kernels(const struct symptom *change)
{
    double all_ns = 0, most_ns = 0;

    for (size_t i = 0; i < change->victims.count; i++) {
        all_ns += change->victims.items[i].lost_ns;
        most_ns = greater(most_ns, change->victims.items[i].lost_ns);
    }
    return most_ns > (1 + BORNE) / 2 * all_ns;
}

/* A change of level says more than the scatter that came with it, and a kernel's level more than
 * the spike that it began with. */
static bool leads(const struct symptom *symptom, const struct symptom *other)
{
    if (changes_level(symptom) != changes_level(other))
        return changes_level(symptom);
    if (symptom->series == other->series && symptom->before_ns == other->before_ns)
        return symptom_end_ns(symptom) > symptom_end_ns(other);
    return symptom->lost_ns > other->lost_ns;
}

/* One change of the program, and the kernels' own symptoms in its time. */
struct backing {
    struct symptom *change;
    struct symptom *lead; /* of those that began with it */
    double within_ns;     /* the cost of all that belong to no other change */
    double together_ns;   /* of those that began with it */
};

/* `changes` has, for each symptom, the change that it belongs to most closely, or NULL. */
static struct backing backing_of(struct symptom *change, const struct symptoms *symptoms,
                                 const struct symptom **changes, const struct run *run)
{
    struct backing backing = {.change = change};

    for (size_t i = 0; i < symptoms->list.count; i++) {
        struct symptom *own = &symptoms->list.items[i];
        double ns = !changes[i] || changes[i] == change ? cost_within(own, change, run) : 0;

        backing.within_ns += ns;
        if (ns > 0 && changes[i] == change) {
            backing.together_ns += ns;
            backing.lead = backing.lead && !leads(own, backing.lead) ? backing.lead : own;
        }
    }
    return backing;
}

/* Only timed launches show what they overlap. */
static double hidden_ns(const struct account *account)
{
    double all_ns = account_total_ns(account);

    return account->hidden_ns * all_ns / greater(all_ns - account->ns[PART_UNTIMED], 1);
}

/* The kernels' own detectors say more, and know better what is noise. New work that runs beside the
 * old shows in the old kernels too. But no kernel shows the host's time in preparing its work. */
static bool is_in_kernels(const struct backing *backing)
{
    const struct symptom *change = backing->change;
    const struct breakdown *breakdown = &change->breakdown;
    double level_ns = change->lost_ns - change->stalled_ns;

    if (breakdown->main == FACTOR_AMOUNT || breakdown->main == FACTOR_TRANSFER)
        return backing->lead &&
               hidden_ns(&breakdown->account[SLOW]) - hidden_ns(&breakdown->account[USUAL]) >=
                   breakdown->ns[FACTOR_DURATION];
    return breakdown->main == FACTOR_DURATION && breakdown->preparing_ns == 0 &&
           change->stalled_ns <= BORNE * level_ns &&
           (backing->within_ns >= BORNE * level_ns || is_one_kernels(change));
}

/* The lead takes the place of the program's symptom, with its cost, and takes in
 * the others that began with it. */
static void hand_over(const struct backing *backing, struct symptoms *symptoms,
                      const struct symptom **changes, const struct run *run)
{
    const struct symptom *change = backing->change;
    struct symptom *lead = backing->lead;
    /* The share of the kernels' growth that an iteration shows. */
    double shown = fabs(change->after_ns - change->before_ns) /
                   greater(change->breakdown.ns[FACTOR_DURATION], 1);

    for (size_t i = 0; i < symptoms->list.count; i++)
        if (changes[i] == change && &symptoms->list.items[i] != lead)
            symptom_absorb(lead, &symptoms->list.items[i]);
    lead->lost_ns = greater(lead->lost_ns - cost_within(lead, change, run) + change->lost_ns -
                                (backing->within_ns - backing->together_ns),
                            clamped(shown, BORNE, 1) * lead->lost_ns);
}

static bool comes_within(const struct symptom *own, const struct symptom *change,
                         const struct run *run)
{
    return cost_within(own, change, run) > 0 && changes_level(own) &&
           own->at.time_ns > change->latest_ns;
}

/* The program's symptom stands for those that began with it. */
static void take_over(struct symptom *change, struct symptoms *symptoms,
                      const struct symptom **changes, const struct run *run)
{
    for (size_t i = 0; i < symptoms->list.count; i++) {
        struct symptom *own = &symptoms->list.items[i];

        if (changes[i] == change)
            symptom_drop(own);
        else if (!changes[i] && comes_within(own, change, run))
            change->lost_ns -= lesser(cost_within(own, change, run), BORNE * change->lost_ns);
    }
}

/* Small changes within it, and kernels that gain as it sets in, as when they stop overlapping. */
static void drop_side_effects(const struct symptom *change, struct symptoms *symptoms,
                              const struct run *run)
{
    for (struct symptom *own = symptoms->list.items;
         own < symptoms->list.items + symptoms->list.count; own++) {
        bool gains_by_it =
            own->series && !own->of_program && symptom_falls(own) && !symptom_falls(change) &&
            own->series->device == change->series->device && begin_together(own, change);

        if (gains_by_it ? own->lost_ns < BORNE * change->lost_ns
                        : comes_within(own, change, run) && own->lost_ns < TRIFLE * change->lost_ns)
            symptom_drop(own);
    }
}

void cost_reconcile(struct symptoms *symptoms, const struct run *run)
{
    const struct symptom **changes = xcalloc(symptoms->list.count, sizeof(struct symptom *));

    for (const struct symptom *change = symptoms->list.items;
         change < symptoms->list.items + symptoms->list.count; change++)
        for (size_t i = 0; is_change_of_pace(change) && i < symptoms->list.count; i++)
            if (belongs(&symptoms->list.items[i], change, run) >
                (changes[i] ? belongs(&symptoms->list.items[i], changes[i], run) : APART))
                changes[i] = change;
    for (size_t i = 0; i < symptoms->list.count; i++) {
        struct symptom *change = &symptoms->list.items[i];
        if (!is_change_of_pace(change))
            continue;

        drop_side_effects(change, symptoms, run);

        struct backing backing = backing_of(change, symptoms, changes, run);
        if (!is_in_kernels(&backing)) {
            take_over(change, symptoms, changes, run);
            continue;
        }
        if (backing.lead && changes_level(backing.lead) &&
            backing.together_ns >= BORNE * backing.within_ns)
            hand_over(&backing, symptoms, changes, run);
        for (size_t own = 0; own < symptoms->list.count; own++)
            if (changes[own] == change)
                memcpy(symptoms->list.items[own].breakdown.account, change->breakdown.account,
                       sizeof change->breakdown.account);
        symptom_drop(change);
    }
    free(changes);
    symptoms_compact(symptoms);
}

/* The mean iteration in the time of some launches, and how far that of its quarters varies. False
 * if there is none. */
static bool mean_around(const struct iterations *iterations, const struct selection *selection,
                        struct account *mean, double *wander_ns)
{
    if (selection->list.count == 0)
        return false;

    int64_t from_ns = selection->list.items[0]->start_ns;
    int64_t quarter_ns =
        (selection->list.items[selection->list.count - 1]->start_ns - from_ns) / QUARTERS;
    double low_ns = INFINITY, high_ns = 0;
    for (int i = 0; i < QUARTERS; i++) {
        if (iterations_mean(iterations, from_ns + i * quarter_ns, from_ns + (i + 1) * quarter_ns,
                            mean) > 0) {
            low_ns = lesser(low_ns, account_working_ns(mean));
            high_ns = greater(high_ns, account_working_ns(mean));
        }
    }
    *wander_ns = greater(*wander_ns, high_ns - low_ns);
    return iterations_mean(iterations, from_ns, from_ns + QUARTERS * quarter_ns, mean) > 0;
}

void cost_to_program(struct symptom *symptom, const struct run *run)
{
    const struct iterations *iterations = iterations_of(run, symptom);
    struct account account[2], all;
    double wander_ns = 0;
    int64_t slow_ns[2];

    if (account_total_ns(&symptom->breakdown.account[USUAL]) > 0 || iterations->count == 0 ||
        !changes_level(symptom) || symptom->metric != METRIC_DURATION ||
        !mean_around(iterations, &symptom->usual, &account[USUAL], &wander_ns) ||
        !mean_around(iterations, &symptom->slow, &account[SLOW], &wander_ns))
        return;

    slow_time_of(symptom, run, slow_ns);
    double count = iterations_mean(iterations, slow_ns[0], slow_ns[1], &all);
    double own_ns = symptom->lost_ns / greater(count, 1),
           usual_ns = account_working_ns(&account[USUAL]);
    double growth_ns = account_working_ns(&account[SLOW]) - usual_ns;
    double filled_ns = account[USUAL].ns[PART_HOST] - account[SLOW].ns[PART_HOST] +
                       account[SLOW].hidden_ns - account[USUAL].hidden_ns;
    bool launch_bound = iterations->gaps >= LAUNCH_BOUND_GAPS &&
                        lesser(account[USUAL].ns[PART_HOST], account[SLOW].ns[PART_HOST]) >=
                            LAUNCH_BOUND_SHARE * usual_ns;
    bool is_hidden = filled_ns >= BORNE * own_ns && fabs(growth_ns) <= BORNE * own_ns;

    /* Iterations can also differ for other reasons, as by their sizes. */
    if (is_hidden || (growth_ns > WANDERS * wander_ns && growth_ns < (1 + BORNE) * own_ns)) {
        symptom->breakdown.account[USUAL] = account[USUAL];
        symptom->breakdown.account[SLOW] = account[SLOW];
    }
    if (launch_bound && growth_ns < WANDERS * wander_ns)
        growth_ns = 0;
    else if (!is_hidden && !(launch_bound && growth_ns < own_ns))
        return;
    symptom->hidden_ns = symptom->lost_ns * (1 - clamped(growth_ns / own_ns, 0, 1));
    symptom->lost_ns -= symptom->hidden_ns;
}

/* The share of their cost that the outliers of the densest stretch have. */
static double densest_share(const struct symptom *symptom, double stretch_ns)
{
    const struct outlier *outliers = symptom->outliers.items;
    double all_ns = 0, near_ns = 0, most_ns = 0;

    for (size_t first = 0, i = 0; i < symptom->outliers.count; i++) {
        near_ns += outlier_cost_ns(&outliers[i], symptom->metric);
        all_ns += outlier_cost_ns(&outliers[i], symptom->metric);
        for (; (double)(outliers[i].time_ns - outliers[first].time_ns) > stretch_ns; first++)
            near_ns -= outlier_cost_ns(&outliers[first], symptom->metric);
        most_ns = greater(most_ns, near_ns);
    }
    return all_ns > 0 ? most_ns / all_ns : 1;
}

double cost_share(const struct symptom *symptom, const struct run *run, double lost_ns)
{
    const struct iterations *iterations = iterations_of(run, symptom);
    double run_ns = (double)(run->until_ns - run->from_ns) + 1;
    double active = iterations->rounds.count
                        ? clamped(iterations_active_ns(iterations) / run_ns, 1 / run_ns, 1)
                        : 1;
    int64_t slow_ns[2];

    if (symptom->kind == FINDING_WARMUP)
        return lost_ns / (active * run_ns);
    if (symptom->kind == FINDING_OUTLIERS)
        return lost_ns * densest_share(symptom, DENSEST_NS / active) /
               lesser(active * run_ns, DENSEST_NS);
    slow_time_of(symptom, run, slow_ns);
    return lost_ns /
           greater(active * (double)(slow_ns[1] - slow_ns[0]),
                   lesser(active * run_ns, symptom->of_program ? DENSEST_NS : SHORTEST_NS));
}
