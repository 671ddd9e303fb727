#include "analyzer/contrast/host_breakdown.h"

#include "analyzer/contrast/breakdown.h"
#include "analyzer/contrast/host_profile.h"
#include "analyzer/model/stats.h"

#include <math.h>

/* Growth counts from so many standard errors of the samples. */
static const double ERRORS = 2.5;

/* Of one or more activities, in one iteration. */
struct growth {
    double ns[2], count[2];
    double variance; /* of the difference, if the slow side were like the usual one */
};

static void add_share(struct growth *growth, const struct host_share *share, int side,
                      const double iterations[2])
{
    if (!share || iterations[side] == 0)
        return;
    growth->ns[side] += share->ns / iterations[side];
    growth->count[side] += share->activity->is_call ? share->count / iterations[side] : 0;
    if (side == USUAL)
        growth->variance +=
            share->variance / iterations[USUAL] * (1 / iterations[USUAL] + 1 / iterations[SLOW]);
}

static double sure_ns(const struct growth *growth)
{
    double ns = growth->ns[SLOW] - growth->ns[USUAL];

    return ns > ERRORS * sqrt(growth->variance) ? ns : 0;
}

/* The time of a wait for the device is the device's. It is their number that keeps it empty. */
static double worth_of(enum detail detail, const double ns[2], const double count[2])
{
    return detail == DETAIL_SYNC ? count[SLOW] - count[USUAL] : ns[SLOW] - ns[USUAL];
}

static void consider_lead(struct host_part *part, const struct host_share *share,
                          const struct growth *growth, bool same_build)
{
    enum detail detail = share->activity->detail;

    if (worth_of(detail, growth->ns, growth->count) <=
        worth_of(detail, part->lead_ns, part->lead_count))
        return;
    *part = (struct host_part){
        .grown_ns = same_build ? sure_ns(growth) : 0,
        .lead = share->activity,
        .lead_ns = {growth->ns[USUAL], growth->ns[SLOW]},
        .lead_count = {growth->count[USUAL], growth->count[SLOW]},
        .longest_ns = share->longest_ns,
    };
}

struct host_breakdown host_breakdown_of(const struct host_profile *const profiles[2],
                                        const double iterations[2], double lost_ns, bool same_build)
{
    struct host_breakdown breakdown = {
        .is_known = true, .has_usual = iterations[USUAL] > 0, .lost_ns = lost_ns};
    struct growth sums[DETAIL_COUNT] = {0};

    if (!profiles[SLOW]->is_known || !(iterations[SLOW] > 0) ||
        (iterations[USUAL] > 0 && !profiles[USUAL]->is_known))
        return (struct host_breakdown){0};
    for (int side = USUAL; side <= SLOW; side++)
        for (size_t i = 0; i < profiles[side]->shares.count; i++) {
            const struct host_share *share = &profiles[side]->shares.items[i];

            add_share(&sums[share->activity->detail], share, side, iterations);
        }
    for (size_t i = 0; i < profiles[SLOW]->shares.count; i++) {
        const struct host_share *share = &profiles[SLOW]->shares.items[i];
        struct growth growth = {0};

        add_share(&growth, share, SLOW, iterations);
        add_share(&growth, host_profile_find(profiles[USUAL], share->activity), USUAL, iterations);
        consider_lead(&breakdown.part[share->activity->detail], share, &growth, same_build);
    }
    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++) {
        struct host_part *part = &breakdown.part[detail];

        part->grown_ns = greater(part->grown_ns, sure_ns(&sums[detail]));
        part->count[USUAL] = sums[detail].count[USUAL];
        part->count[SLOW] = sums[detail].count[SLOW];
    }
    return breakdown;
}

static void add_growth(double sum[2], const double more[2], double times)
{
    sum[SLOW] += times * (more[SLOW] - more[USUAL]);
}

void host_breakdown_add(struct host_breakdown *sum, const struct host_breakdown *more, double times)
{
    sum->is_known |= more->is_known;
    sum->has_usual |= more->has_usual;
    sum->lost_ns += times * more->lost_ns;
    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++) {
        struct host_part *part = &sum->part[detail];
        const struct host_part *other = &more->part[detail];

        if (part->lead != other->lead &&
            times * worth_of(detail, other->lead_ns, other->lead_count) >
                worth_of(detail, part->lead_ns, part->lead_count)) {
            part->lead = other->lead;
            part->lead_ns[USUAL] = part->lead_ns[SLOW] = other->lead_ns[USUAL];
            part->lead_count[USUAL] = part->lead_count[SLOW] = other->lead_count[USUAL];
            part->longest_ns = 0;
        }
        if (part->lead == other->lead) {
            add_growth(part->lead_ns, other->lead_ns, times);
            add_growth(part->lead_count, other->lead_count, times);
            part->longest_ns = greater(part->longest_ns, other->longest_ns);
        }
        part->grown_ns += times * other->grown_ns;
        add_growth(part->count, other->count, times);
    }
}

void host_breakdown_limit(struct host_breakdown *breakdown, const struct host_breakdown *gaps)
{
    for (enum detail detail = 0; gaps->is_known && detail < DETAIL_COUNT; detail++) {
        struct host_part *part = &breakdown->part[detail];
        const struct host_part *seen = &gaps->part[detail];
        double scale = breakdown->lost_ns / gaps->lost_ns;

        if (!part->lead || part->lead->is_call)
            continue;
        part->grown_ns = lesser(part->grown_ns, scale * seen->grown_ns);
        if (seen->lead != part->lead) {
            part->lead = seen->lead;
            part->lead_ns[SLOW] = lesser(scale * seen->lead_ns[SLOW], part->grown_ns);
            part->longest_ns = seen->longest_ns;
        }
    }
}
