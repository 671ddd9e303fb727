/* Each change comes with the time that its own launches gained or lost. Here they become one for
 * each event, with costs that add up to what the program lost. */
#include "analyzer/base/units.h"
#include "analyzer/compare/judge.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A cost that is below the first share of the kernel's own time is noise around nothing, and one
 * below the second needs a word of explanation. */
static const double NEXT_TO_NOTHING = 0.1, NOTABLY_LESS = 0.75;

/* Of the working time. Where the loop has less, time can be lost that its pace does not show. */
static const double LEAST_LOOP_SHARE = 0.75;

/* Gains last, and otherwise by falling size. */
static int by_cost(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;

    if (a->two_runs->worse != b->two_runs->worse)
        return b->two_runs->worse - a->two_runs->worse;
    return (llabs(a->lost_ns) < llabs(b->lost_ns)) - (llabs(a->lost_ns) > llabs(b->lost_ns));
}

static void rank(struct comparison *comparison)
{
    if (comparison->changes.count > 1)
        qsort(comparison->changes.items, comparison->changes.count, sizeof(struct finding),
              by_cost);
}

/* Such a cause reaches many kernels at once, as the size of a batch does, unlike one kernel's code.
 */
static bool is_common(const struct finding *change)
{
    enum cause cause = change->cause;

    return cause == CAUSE_CLOCKS || cause == CAUSE_POWER_CAP || cause == CAUSE_THERMAL ||
           cause == CAUSE_OTHER_PROCESS || cause == CAUSE_TRANSFER || cause == CAUSE_HOST ||
           cause == CAUSE_PAGE_FAULTS || cause == CAUSE_ENVIRONMENT ||
           change->detail == DETAIL_SHAPE || change->detail == DETAIL_DEBUG_BUILD;
}

/* One node slows the graph of each batch size, and its kernel wherever that is timed by itself. */
static bool is_of_node(const struct finding *change, const struct finding *other)
{
    return change->node && !other->of_program &&
           strcmp(change->kernels.items[0], other->kernels.items[0]) == 0 &&
           (!other->node || other->node->place == change->node->place);
}

static bool is_same_event(const struct finding *a, const struct finding *b)
{
    return a->cause == b->cause && a->two_runs->worse == b->two_runs->worse &&
           ((is_common(a) && is_common(b)) || is_of_node(a, b));
}

static void absorb(struct finding *change, struct finding *other, bool adds_cost)
{
    const char *subject = other->kernels.items[other->node ? 1 : 0];
    bool named = false;

    for (size_t i = 0; i < change->kernels.count; i++)
        named |= strcmp(change->kernels.items[i], subject) == 0;
    if (!named)
        *LIST_ADD(&change->kernels) = xstrdup(subject);
    if (adds_cost)
        change->lost_ns += other->lost_ns;
    if (!change->of_program || change->cause != CAUSE_KERNEL_CHOICE)
        change->two_runs->slowdown = fmax(change->two_runs->slowdown, other->two_runs->slowdown);
    finding_free(other);
    other->two_runs = NULL;
}

/* A breakdown's cost already holds new shapes and slower copies. A kernel whose time follows from
 * the one before it has other neighbours because of the replacement. */
static void absorb_if_part(struct finding *whole, struct finding *change)
{
    bool replaced = whole->kind == FINDING_REPLACED;

    if (change->two_runs->of_transfer ? whole->cause == CAUSE_TRANSFER
                                      : replaced && change->two_runs->reshaped)
        absorb(whole, change, false);
    else if (replaced && change->cause == CAUSE_PREDECESSOR)
        absorb(whole, change, true);
}

static void merge(struct comparison *comparison)
{
    struct finding *changes = comparison->changes.items;
    size_t count = comparison->changes.count, kept = 0;

    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; changes[i].two_runs && changes[i].of_program && j < count; j++)
            if (changes[j].two_runs && !changes[j].of_program)
                absorb_if_part(&changes[i], &changes[j]);
    for (size_t i = 0; i < count; i++) {
        bool can_absorb = changes[i].two_runs && (is_common(&changes[i]) || changes[i].node);

        for (size_t j = i + 1; can_absorb && j < count; j++)
            if (changes[j].two_runs && is_same_event(&changes[i], &changes[j]))
                absorb(&changes[i], &changes[j], true);
        if (changes[i].two_runs)
            changes[kept++] = changes[i];
    }
    comparison->changes.count = kept;
}

/* Whether it is a change of the time that launches run, which other time can make up for. */
static bool is_active(const struct finding *change)
{
    return change->metric == METRIC_DURATION && change->cause != CAUSE_SERIALIZED &&
           change->kind != FINDING_TAIL;
}

/* A kernel that slows where the host is the limit takes its time from the gaps, and one that runs
 * beside other work from that. The same holds for a kernel that gets faster. */
static void discount_slack(struct judge *judge)
{
    struct comparison *comparison = judge->comparison;
    const struct account *account = comparison->pace.account;
    double passive_ns = comparison->pace.count[AFTER] *
                        (account_idle_ns(&account[AFTER]) - account_idle_ns(&account[BEFORE]) -
                         account[AFTER].hidden_ns + account[BEFORE].hidden_ns);
    double sign = passive_ns < 0 ? 1 : -1, own_ns = 0, net_ns = 0;

    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct finding *change = &comparison->changes.items[i];
        double ns = is_active(change) ? sign * (double)change->lost_ns : 0;

        net_ns += ns;
        own_ns += greater(ns, 0);
    }

    double unpaid_ns = net_ns - greater(sign * judge->lost_ns, 0);
    double kept = 1 - clamped(unpaid_ns, 0, fabs(passive_ns)) / greater(own_ns, 1);
    kept = kept < NEXT_TO_NOTHING ? 0 : kept;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct finding *change = &comparison->changes.items[i];
        double ns = sign * (double)change->lost_ns;

        if (!is_active(change) || ns <= 0)
            continue;
        change->lost_ns = llround((double)change->lost_ns * kept);
        if (kept < NOTABLY_LESS)
            sentences_add(&change->evidence,
                          "Its launches take %s %s in all, which %s the program %s: the host or "
                          "other work is the limit.",
                          format_duration(ns).text, sign > 0 ? "more" : "less",
                          sign > 0 ? "costs" : "saves",
                          kept > 0 ? "only a part of that" : "nothing");
    }
}

/* The changes that go the program's way share out what the others leave of its loss. */
static void fit_to_pace(struct judge *judge)
{
    struct comparison *comparison = judge->comparison;
    double lost_ns = judge->lost_ns, with_ns = 0, against_ns = 0;

    for (size_t i = 0; i < comparison->changes.count; i++) {
        double ns = (double)comparison->changes.items[i].lost_ns;

        *(ns * lost_ns > 0 ? &with_ns : &against_ns) += ns;
    }
    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct finding *change = &comparison->changes.items[i];

        if ((double)change->lost_ns * lost_ns > 0)
            change->lost_ns = llround((double)change->lost_ns * (lost_ns - against_ns) / with_ns);
    }
}

void settle_costs(struct judge *judge)
{
    struct comparison *comparison = judge->comparison;
    const struct compared_pace *pace = &comparison->pace;
    bool loop_is_all = judge_share(judge, pace->ns[AFTER] * pace->count[AFTER]) >= LEAST_LOOP_SHARE;

    rank(comparison);
    merge(comparison);
    discount_slack(judge);
    if (pace->changed && loop_is_all && !judge->options.kernel_pattern)
        fit_to_pace(judge);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct finding *change = &comparison->changes.items[i];
        double share = judge_share(judge, (double)change->lost_ns);

        change->lost_share = (double)change->lost_ns / greater(judge->digest[AFTER].device_ns, 1);
        /* What has no time of its own to be held against is held against the run's. */
        if (change->of_program && isnan(change->two_runs->slowdown))
            change->two_runs->slowdown = share / greater(1 - share, LEAST_WEIGHT);
    }
    rank(comparison);
}
