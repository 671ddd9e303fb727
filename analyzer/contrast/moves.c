#include "analyzer/contrast/moves.h"

#include "analyzer/contrast/breakdown.h"
#include "analyzer/model/stats.h"

/* Launches an iteration. Fewer can be a sample's error, or work between iterations. */
static const double LEAST_MOVED = 0.2;

/* How many more of a usage's launches are done in the new way, and how many fewer in the old. */
struct shift {
    double come, gone;
};

static struct shift shift_of(const struct usage *usage, enum trace_lane_flag flag)
{
    if (flag == TRACE_LANE_PAGEABLE)
        return (struct shift){usage->pageable[SLOW] - usage->pageable[USUAL],
                              usage->pinned[USUAL] - usage->pinned[SLOW]};

    double come = usage->legacy[SLOW] - usage->legacy[USUAL];
    return (struct shift){come, usage->launches[USUAL] - usage->launches[SLOW] + come};
}

/* Launches of one name move together, since their shapes may vary. With `new_counts`, those that
 * took no other's place count too. */
static struct move find_move(const struct usage *usages, size_t count, enum trace_lane_flag flag,
                             bool new_counts)
{
    struct move all = {0};
    double most_ns = 0;

    for (const struct usage *first = usages, *usage = first; first < usages + count;
         first = usage) {
        const struct usage *lead = first;
        struct shift sum = {0};
        double ns = 0, lead_ns = 0;

        for (; usage < usages + count && usage->name == first->name; usage++) {
            struct shift shift = shift_of(usage, flag);
            double own_ns = shift.come > 0 ? usage->ns[SLOW][METRIC_DURATION] * shift.come /
                                                 usage->launches[SLOW]
                                           : 0;

            sum = (struct shift){sum.come + shift.come, sum.gone + shift.gone};
            ns += own_ns;
            lead = own_ns > lead_ns ? usage : lead;
            lead_ns = greater(lead_ns, own_ns);
        }

        double moved = new_counts ? sum.come : lesser(sum.come, sum.gone);
        if (!(moved >= LEAST_MOVED))
            continue;
        ns *= moved / sum.come;
        all.launches += moved;
        all.ns += ns;
        if (ns >= most_ns)
            all.offender = (struct offender){flag, lead->name, lead->shape};
        most_ns = greater(most_ns, ns);
    }
    return all;
}

struct move move_to_pageable(const struct usage *usages, size_t count)
{
    return find_move(usages, count, TRACE_LANE_PAGEABLE, false);
}

/* In a program that uses that stream anyway, as PyTorch does, more work on it is no news. */
struct move move_to_legacy_stream(const struct usage *usages, size_t count)
{
    double usual = 0;

    for (size_t i = 0; i < count; i++)
        usual += usages[i].legacy[USUAL];
    return find_move(usages, count, TRACE_LANE_LEGACY_STREAM, usual < LEAST_MOVED);
}
