#include "analyzer/findings/examples.h"

#include "analyzer/contrast/breakdown.h"
#include "analyzer/findings/pace.h"
#include "analyzer/findings/plot.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_FINDINGS = 3 /* as many as the text explains */
};

struct choice {
    const struct run *run;
    LIST(struct excerpt_order) orders;
};

struct ranked_round {
    int64_t ns;
    const struct round *round;
};

/* The round with the median iteration, of those that are judged and lie on one side of a finding's
 * change. With no finding, all count. NULL if there is none. */
static const struct round *median_round(const struct run *run, uint32_t device,
                                        const struct finding *finding, bool after)
{
    const struct iterations *iterations = &run->devices.items[device].iterations;
    LIST(struct ranked_round) all = {0};

    for (size_t i = 0; i < iterations->rounds.count; i++) {
        const struct round *round = &iterations->rounds.items[i];

        if (round_is_judged(iterations, round) &&
            plot_is_after(finding, round->from_ns - run->origin_ns) == after)
            *LIST_ADD(&all) = (struct ranked_round){llround(iteration_ns(&round->sample)), round};
    }
    if (all.count == 0)
        return NULL;
    qsort(all.items, all.count, sizeof *all.items, stats_by_leading_key);

    const struct round *median = all.items[all.count / 2].round;
    free(all.items);
    return median;
}

static void order(struct choice *choice, struct excerpt *excerpt, uint32_t device,
                  const struct round *round, const struct iteration *iteration)
{
    *excerpt = (struct excerpt){
        .number = round->loop >= FIRST_LOOP ? iteration->number : TRACE_UNKNOWN,
        .at_ns = MAX_OF(pace_start_ns(round, iteration) - choice->run->origin_ns, 0),
        .ns = llround(iteration_ns(iteration)),
        .length_ns =
            llround(iteration_ns(iteration) + round->account.ns[PART_RECORDER] / round->count),
    };
    *LIST_ADD(&choice->orders) = (struct excerpt_order){excerpt, device};
}

/* Sets the median iteration beside one that stands out. */
static void choose_extreme(struct choice *choice, struct excerpts *excerpts, uint32_t device,
                           const struct slow_iteration *slow)
{
    const struct iterations *iterations = &choice->run->devices.items[device].iterations;
    const struct round *usual = median_round(choice->run, device, NULL, true);
    const struct round *worst =
        &iterations->rounds
             .items[iterations_find(iterations, choice->run->origin_ns + slow->at_ns)];

    if (!usual)
        return;
    order(choice, &excerpts->side[USUAL], device, usual, &usual->sample);
    order(choice, &excerpts->side[SLOW], device, worst, round_worst(worst));
}

/* The median iterations of the two sides of a change, or else its worst. */
static void choose_for(struct choice *choice, struct finding *finding)
{
    uint32_t device = (uint32_t)finding->device;
    const struct round *sides[] = {median_round(choice->run, device, finding, false),
                                   median_round(choice->run, device, finding, true)};

    if (sides[0] && sides[1]) {
        bool falls = finding->after_ns < finding->before_ns;
        const struct round *usual = sides[falls], *slow = sides[!falls];

        order(choice, &finding->examples.side[USUAL], device, usual, &usual->sample);
        order(choice, &finding->examples.side[SLOW], device, slow, &slow->sample);
    } else if (finding->worst_iterations.list.count) {
        choose_extreme(choice, &finding->examples, device, finding->worst_iterations.list.items);
    }
}

bool examples_fill(struct report *report, const struct run *run, struct error *error)
{
    struct choice choice = {.run = run};

    for (size_t i = 0; i < MIN_OF(report->findings.count, MOST_FINDINGS); i++)
        if (report->findings.items[i].kind != FINDING_FAILURE &&
            run->devices.items[report->findings.items[i].device].iterations.count)
            choose_for(&choice, &report->findings.items[i]);
    if (report->iterations.count)
        choose_extreme(&choice, &report->iterations.examples, pace_device(run),
                       report->iterations.worst.list.items);

    bool read = excerpts_read(run, choice.orders.items, choice.orders.count, error);
    free(choice.orders.items);
    return read;
}
