/* The changes that are no one kernel's: the factors of a breakdown, and a slower tail. */
#include "analyzer/base/units.h"
#include "analyzer/compare/usages.h"
#include "analyzer/compare/wording.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of what the program lost or gained: a factor that has no test of its own is listed from here. */
static const double LEAST_PART = 0.1;

/* Changes that bear this share of a loss account for it, and no other is sought. */
static const double MOSTLY = 0.7;

/* The breakdown in which the side `slow` is the slow one. Its times are those of an iteration. */
struct direction {
    struct judge *judge;
    enum side slow;
    double iterations; /* of AFTER, negative if that is the usual side; a run without is one */
    struct usages usages;
    struct breakdown breakdown;
};

static const struct {
    enum finding_kind kind;
    const char *subject;          /* of its figures */
    const char *what[SIDE_COUNT]; /* by the side that is slow */
} TITLES[FACTOR_COUNT] = {
    [FACTOR_DURATION] = {FINDING_LEVEL, "Kernels", {"Faster together", "Slower together"}},
    [FACTOR_SHAPE] = {FINDING_LEVEL, "Kernels", {"Faster", "Slower"}},
    [FACTOR_AMOUNT] = {FINDING_LAUNCHES, "That work", {"Less work", "More work"}},
    [FACTOR_CHOICE] = {FINDING_REPLACED, "That work", {"Faster", "Slower"}},
    [FACTOR_SERIAL] = {FINDING_LEVEL, "All work", {"More overlap", "Less overlap"}},
    [FACTOR_TRANSFER] = {FINDING_LEVEL, "Transfers", {"Less in transfers", "More in transfers"}},
    [FACTOR_WAIT] = {FINDING_LEVEL, "Waits", {"Shorter waits", "Longer waits"}},
    [FACTOR_HOST] = {FINDING_LEVEL, "Gaps", {"Idle less", "Idle longer"}},
};

/* What the changes so far cost an iteration of the slow side. */
static double listed_ns(const struct direction *direction)
{
    const struct comparison *comparison = direction->judge->comparison;
    double ns = 0;

    for (size_t i = 0; i < comparison->changes.count; i++)
        ns += greater((double)comparison->changes.items[i].lost_ns / direction->iterations, 0);
    return ns;
}

/* Its levels and conditions are those of the launches that bear most of the factor. Their kernels
 * go into `kernel`, by side; the slow one's is NULL if there are none. */
static struct contrast contrast_of(const struct direction *direction, enum factor factor,
                                   const struct digest_kernel *kernel[SIDE_COUNT])
{
    struct usage *usages = direction->usages.list.items;
    size_t count = direction->usages.list.count;
    struct contrast contrast = {
        .kind = FINDING_LEVEL,
        .metric = factor_metric(factor),
        .extent = EXTENT_APART,
        .slow_first = direction->slow == BEFORE,
        .breakdown = direction->breakdown,
    };

    contrast.breakdown.main = factor;
    breakdown_choose_leads(&contrast.breakdown, usages, count);
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct digest *digest = &direction->judge->digest[side];
        int at = side == direction->slow ? SLOW : USUAL;

        kernel[side] = NULL;
        contrast.side[at] = digest->conditions;
        contrast.side[at].launches = 0;
        for (const struct usage *lead = usages; lead < usages + count; lead++)
            if (lead->shape == contrast.breakdown.lead[at] && lead->launches[at] > 0) {
                kernel[side] = digest_kernel(digest, lead->name);
                contrast.ns[at] = lead->ns[at][contrast.metric] / lead->launches[at];
                contrast.side[at] = digest_cell(digest, kernel[side], lead->shape)->conditions;
            }
    }
    return contrast;
}

/* What a factor's figures go from. `lead` is the key of its kernel. */
static double usual_ns_of(const struct direction *direction, enum factor factor, uint32_t lead)
{
    const struct account *account = &direction->breakdown.account[USUAL];
    const struct digest *slow = &direction->judge->digest[direction->slow];
    double ns[FACTOR_COUNT] = {
        [FACTOR_CHOICE] = direction->breakdown.gone ? 0 : direction->breakdown.thinned_ns,
        [FACTOR_SERIAL] = account_working_ns(account),
        [FACTOR_TRANSFER] = direction->breakdown.transfer_ns[USUAL],
        [FACTOR_WAIT] = account->ns[PART_WAITING],
        [FACTOR_HOST] = account->ns[PART_HOST] + account->ns[PART_IDLE],
    };

    for (size_t i = 0; i < direction->usages.list.count; i++) {
        const struct usage *usage = &direction->usages.list.items[i];
        double own_ns = usage->kind < TRACE_COPY ? usage->ns[USUAL][METRIC_DURATION] : 0;

        ns[FACTOR_SHAPE] = ns[FACTOR_DURATION] += own_ns;
        ns[FACTOR_AMOUNT] += usage->name == lead ? own_ns : 0;
        ns[FACTOR_CHOICE] += digest_kernel(slow, usage->name) ? 0 : own_ns;
    }
    return ns[factor];
}

/* Adds the other kernels that only one run has. */
static void name_group(struct finding *change, const struct direction *direction, enum side side,
                       uint32_t first)
{
    const struct digest *digest = direction->judge->digest;
    const struct usage *usages = direction->usages.list.items;

    for (size_t i = 0; i < direction->usages.list.count; i++)
        if (usages[i].name != first && (i == 0 || usages[i].name != usages[i - 1].name) &&
            usages[i].kind < TRACE_COPY && !digest_kernel(&digest[!side], usages[i].name))
            *LIST_ADD(&change->kernels) =
                xstrdup(digest_kernel(&digest[side], usages[i].name)->name);
}

static void add_factor(const struct direction *direction, enum factor factor, double ns)
{
    struct comparison *comparison = direction->judge->comparison;
    enum side slow = direction->slow;
    const struct digest_kernel *kernel[SIDE_COUNT];
    struct contrast contrast = contrast_of(direction, factor, kernel);
    bool replaced = factor == FACTOR_CHOICE && kernel[!slow];
    enum side named = replaced ? AFTER : slow;
    struct topic topic = {
        .kind = factor != FACTOR_AMOUNT || kernel[!slow] ? TITLES[factor].kind
                : slow == AFTER                          ? FINDING_ADDED
                                                         : FINDING_REMOVED,
        .kernel = kernel[named],
        .replaced = replaced ? kernel[BEFORE] : NULL,
        .what = TITLES[factor].what[slow],
        .lost_ns = ns * direction->iterations,
    };
    struct shift shift = {.ratio = {NAN, NAN, NAN}};

    if (!kernel[slow])
        return;
    shift.ns[!slow] = usual_ns_of(direction, factor, kernel[slow]->key);
    shift.ns[slow] = shift.ns[!slow] + direction->breakdown.ns[factor];
    shift.ratio.value = shift.ns[AFTER] / shift.ns[BEFORE];
    contrast.ratio.value = contrast.ratio.low = contrast.ratio.high =
        shift.ns[slow] / shift.ns[!slow];

    struct finding *change = judge_add_change(direction->judge, topic, &shift, contrast);
    char *figures = change->change;
    change->change =
        xasprintf("%s %s: %s", TITLES[factor].subject,
                  comparison->pace.of_iterations ? "in an iteration" : "in all", figures);
    free(figures);
    change->of_program = true;
    change->two_runs->slowdown = replaced ? shift.ratio.value - 1 : NAN;
    for (size_t i = 0; replaced && i < comparison->kernels.count; i++)
        if (strcmp(comparison->kernels.items[i].name, kernel[BEFORE]->name) == 0 ||
            strcmp(comparison->kernels.items[i].name, kernel[AFTER]->name) == 0)
            comparison->kernels.items[i].verdict = "replaced";
    if (replaced || factor == FACTOR_AMOUNT)
        name_group(change, direction, named, topic.kernel->key);
}

/* Idle time counts only as far as the program as a whole changed: it also grows when kernels get
 * faster where the host is the limit. */
static void add_factors(const struct direction *direction)
{
    struct judge *judge = direction->judge;
    const double *ns = direction->breakdown.ns;
    double lost_ns = judge->changed ? judge->lost_ns / direction->iterations : 0;
    double least_ns = LEAST_WEIGHT * judge->digest[AFTER].working_ns / fabs(direction->iterations);
    double passive_ns = lesser(ns[FACTOR_SERIAL] + ns[FACTOR_WAIT] + ns[FACTOR_HOST], lost_ns);
    double grown_ns =
        greater(ns[FACTOR_SERIAL], 0) + greater(ns[FACTOR_WAIT], 0) + greater(ns[FACTOR_HOST], 0);
    double unlisted_ns = ns[FACTOR_DURATION] + ns[FACTOR_SHAPE] - listed_ns(direction);
    enum factor of_kernels =
        ns[FACTOR_SHAPE] > ns[FACTOR_DURATION] ? FACTOR_SHAPE : FACTOR_DURATION;

    for (enum factor factor = FACTOR_AMOUNT; factor < FACTOR_COUNT; factor++) {
        bool is_work =
            factor == FACTOR_AMOUNT || factor == FACTOR_CHOICE || factor == FACTOR_TRANSFER;
        double own_ns =
            is_work ? ns[factor] : greater(ns[factor], 0) * passive_ns / greater(grown_ns, 1);
        bool counted = is_work && direction->usages.recounted[factor == FACTOR_TRANSFER];

        if (own_ns >= least_ns && (counted || (lost_ns > 0 && own_ns >= LEAST_PART * lost_ns)))
            add_factor(direction, factor, own_ns);
        else if (factor == FACTOR_CHOICE && direction->breakdown.gone && direction->breakdown.come)
            judge->replaced_alike |= fabs(own_ns) < least_ns;
    }
    /* Kernels that each changed too little, or in a shape that their own test has no match for. */
    if (lost_ns > 0 && unlisted_ns >= LEAST_PART * lost_ns &&
        listed_ns(direction) < MOSTLY * lost_ns &&
        (of_kernels == FACTOR_SHAPE || !judge->comparison->pace.tail_changed))
        add_factor(direction, of_kernels, unlisted_ns);
}

/* Its cause is sought in the part of the account that grew most in the slow iterations. */
static void add_tail(const struct direction *direction, const struct slow_tail *tail)
{
    const struct compared_pace *pace = &direction->judge->comparison->pace;
    struct breakdown idle =
        breakdown_of((struct account[]){pace->account[BEFORE], tail->account}, NULL, 0);
    double each_ns = tail->lost_ns / tail->count,
           listed = listed_ns(direction) * direction->iterations;
    const struct digest_kernel *kernel[SIDE_COUNT];
    struct contrast contrast = contrast_of(
        direction, 2 * idle.ns[idle.main] > each_ns ? idle.main : FACTOR_DURATION, kernel);
    struct shift shift = {.ratio = {pace->tail_slowdown + 1, NAN, NAN},
                          .ns = {pace->worst_ns[BEFORE], pace->worst_ns[AFTER]}};
    struct topic topic = {.kind = FINDING_TAIL,
                          .kernel = kernel[AFTER],
                          .what = "The worst iterations are slower",
                          .lost_ns = tail->lost_ns - listed};

    if (!kernel[AFTER] || listed >= MOSTLY * tail->lost_ns)
        return;
    contrast.ns[SLOW] = contrast.ns[USUAL] + each_ns;
    contrast.ratio.value = contrast.ratio.low = contrast.ratio.high = shift.ratio.value;
    contrast.breakdown.host.lost_ns = tail->lost_ns / direction->iterations;
    /* Samples over a whole run say nothing of a few iterations, and rule nothing out. */
    contrast.side[SLOW].reading[READING_COMPUTING] = NAN;

    struct finding *change = judge_add_change(direction->judge, topic, &shift, contrast);
    change->of_program = true;
    sentences_free(&change->ruled_out);
    sentences_add(
        &change->evidence,
        "The figures are each run's slowest iteration. AFTER has %s far beyond any of BEFORE.",
        format_count((uint64_t)tail->count).text);
}

static void break_down(struct direction *direction, bool exact)
{
    const struct judge *judge = direction->judge;
    const struct compared_pace *pace = &judge->comparison->pace;
    double iterations = fabs(direction->iterations);
    struct account account[2] = {0};

    account_add(&account[SLOW], &pace->account[direction->slow], pace->count[AFTER] / iterations);
    account_add(&account[USUAL], &pace->account[!direction->slow], pace->count[AFTER] / iterations);
    free(direction->usages.list.items);
    direction->usages =
        usages_of(judge->digest, iterations, judge->yardstick.scale, direction->slow, exact);
    direction->breakdown =
        breakdown_of(account, direction->usages.list.items, direction->usages.list.count);

    const struct host_profile *profiles[] = {&judge->digest[!direction->slow].host,
                                             &judge->digest[direction->slow].host};
    double counts[2];
    for (int side = USUAL; side <= SLOW; side++)
        counts[side] = greater(profiles[side]->working_ns, 1) / account_working_ns(&account[side]);
    direction->breakdown.host =
        host_breakdown_of(profiles, counts, breakdown_idle_ns(&direction->breakdown), false);
}

void judge_program(struct judge *judge, const struct slow_tail *tail)
{
    const struct compared_pace *pace = &judge->comparison->pace;
    double iterations = pace->of_iterations ? pace->count[AFTER] : 1;

    for (enum side slow = BEFORE; slow < SIDE_COUNT; slow++) {
        struct direction direction = {
            .judge = judge, .slow = slow, .iterations = slow == AFTER ? iterations : -iterations};

        /* A fallback also moves the counts of common kernels, by less than chance could. */
        break_down(&direction, judge->changed);
        if (judge->changed && direction.breakdown.main != FACTOR_CHOICE)
            break_down(&direction, false);
        add_factors(&direction);
        if (slow == AFTER && pace->tail_changed)
            add_tail(&direction, tail);
        free(direction.usages.list.items);
    }
}
