#include "analyzer/findings/finding.h"

#include "analyzer/detect/periodicity.h"
#include "analyzer/findings/graph_nodes.h"
#include "analyzer/findings/highlights.h"
#include "analyzer/findings/onset.h"
#include "analyzer/findings/pace.h"
#include "analyzer/findings/plot.h"
#include "analyzer/findings/stacks.h"
#include "analyzer/findings/wording.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* A kernel is named if it bears this share of what the first one does. */
static const double LEAST_BURDEN = 0.001;

enum {
    STALLS_TRIED = 32
};

struct burden {
    double lost_ns;
    uint32_t name;
};

static int by_falling_burden(const void *left, const void *right)
{
    const struct burden *a = left, *b = right;
    return a->lost_ns != b->lost_ns ? (a->lost_ns < b->lost_ns) - (a->lost_ns > b->lost_ns)
                                    : (a->name > b->name) - (a->name < b->name);
}

/* The kernel that the figures describe comes first. */
static void name_kernels(struct finding *finding, const struct run *run,
                         const struct symptom *symptom)
{
    uint32_t count = trace_catalog_string_count(run->catalog), used = 0;
    uint32_t lead = run_shape(run, symptom->series->shape)->name;
    struct burden *burdens = xcalloc(count, sizeof *burdens);
    for (size_t i = 0; i < symptom->victims.count; i++) {
        const struct victim *victim = &symptom->victims.items[i];
        burdens[run_shape(run, victim->series->shape)->name].lost_ns += victim->lost_ns;
    }
    double least_ns = LEAST_BURDEN * burdens[lead].lost_ns;
    for (uint32_t name = 0; name < count; name++)
        if (name != lead && burdens[name].lost_ns > least_ns)
            burdens[used++] = (struct burden){burdens[name].lost_ns, name};
    qsort(burdens, used, sizeof *burdens, by_falling_burden);
    *LIST_ADD(&finding->kernels) = xstrdup(trace_catalog_string(run->catalog, lead));
    for (uint32_t i = 0; i < used; i++)
        *LIST_ADD(&finding->kernels) = xstrdup(trace_catalog_string(run->catalog, burdens[i].name));
    free(burdens);
}

/* Returns the worst, or NULL. */
static const struct outlier *list_worst(struct finding *finding, const struct run *run,
                                        const struct symptom *symptom)
{
    const struct outlier *worst[WORST_LAUNCHES + 1];
    size_t count = 0;
    for (size_t i = 0; i < symptom->outliers.count; i++) {
        const struct outlier *outlier = &symptom->outliers.items[i];
        size_t at = count;
        for (; at > 0 && outlier_excess_ns(outlier, symptom->metric) >
                             outlier_excess_ns(worst[at - 1], symptom->metric);
             at--)
            worst[at] = worst[at - 1];
        worst[at] = outlier;
        count += count < WORST_LAUNCHES;
    }
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(&finding->worst) = (struct worst_launch){
            .kernel = run_short_name(run, worst[i]->series->shape),
            .at_ns = MAX_OF(worst[i]->time_ns - run->origin_ns, 0),
            .at_launch = worst[i]->point->launch,
            .value_ns = (int64_t)worst[i]->point->ns[symptom->metric],
            .usual_ns = llround(worst[i]->usual_ns),
        };
    return count ? worst[0] : NULL;
}

static void count_outliers(struct finding *finding, const struct run *run, struct symptom *symptom)
{
    struct outlier *outliers = symptom->outliers.items;
    double count = 0, launches = 0;
    bool *counted = xcalloc(run->series.count, sizeof *counted);
    qsort(outliers, symptom->outliers.count, sizeof *outliers, stats_by_leading_key);
    for (size_t i = 0; i < symptom->outliers.count; i++) {
        const struct series *series = outliers[i].series;
        count += outliers[i].weight;
        launches += counted[series - run->series.items] ? 0 : (double)series->timed * series->scale;
        counted[series - run->series.items] = true;
    }
    free(counted);
    double period_ns = periodicity_of(outliers, symptom->outliers.count).period_ns;
    finding->period_ns = period_ns > 0 ? llround(period_ns) : TRACE_UNKNOWN;
    finding->occurrences = llround(count);
    finding->rate = lesser(count / launches, 1);
    if (symptom->of_program) {
        double iterations = (double)run->devices.items[symptom->series->device].iterations.count;

        finding->occurrences = MAX_OF(finding->occurrences, symptom->episodes);
        finding->rate = iterations > 0 ? lesser((double)finding->occurrences / iterations, 1) : NAN;
    }
}

static int by_falling_time(const void *left, const void *right)
{
    const struct slow_iteration *a = left, *b = right;

    return stats_by_leading_key(&b->ns, &a->ns);
}

/* Those past the deadline, or those in which the worst launches ran. */
static void list_worst_iterations(struct finding *finding, const struct run *run)
{
    struct slow_iterations *worst = &finding->worst_iterations;

    if (finding->kind == FINDING_DEADLINE)
        pace_list_worst(worst, run, finding->device, (double)run->options.deadline_ns,
                        MOST_LATE_LISTED);
    for (size_t i = 0;
         run->devices.items[finding->device].iterations.count && i < finding->worst.count; i++) {
        const struct worst_launch *launch = &finding->worst.items[i];
        struct slow_iteration slow = pace_iteration_at(
            run, finding->device, run->origin_ns + launch->at_ns + launch->value_ns / 2);
        bool listed = false;

        for (size_t j = 0; j < worst->list.count; j++)
            listed |= worst->list.items[j].at_ns == slow.at_ns;
        if (listed)
            free(slow.range);
        else
            *LIST_ADD(&worst->list) = slow;
    }
    if (worst->list.count > 1)
        qsort(worst->list.items, worst->list.count, sizeof(struct slow_iteration), by_falling_time);
}

static void draw(struct finding *finding, const struct run *run, const struct symptom *symptom,
                 bool plots)
{
    struct subject subject = {&symptom->series, 1, symptom->metric};

    if (symptom->of_program)
        plot_pace_sparkline(finding->sparkline, run, finding->device);
    else
        plot_sparkline(finding->sparkline, run, subject);
    if (!plots)
        return;
    highlights_add(finding, run, symptom);
    if (symptom->of_program)
        plot_pace(&finding->plot, run, finding->device, finding);
    else
        plot_draw(&finding->plot, run, subject, finding, PLOT_FINDING_COLUMNS);
}

/* The range in which most of the slow launches were made. */
static char *range_of(const struct run *run, const struct selection *slow)
{
    uint32_t *ranges = xreallocarray(NULL, slow->list.count, sizeof *ranges);
    size_t times;
    for (size_t i = 0; i < slow->list.count; i++)
        ranges[i] = run_lane(run, slow->list.items[i]->lane)->range;
    uint32_t range = stats_mode(ranges, slow->list.count, &times);
    free(ranges);
    return range && 2 * times > slow->list.count
               ? xstrdup(trace_catalog_string(run->catalog, range))
               : NULL;
}

static char *site_after_gap(const struct run *run, const struct point *point)
{
    int64_t middle_ns = moment_of(point, METRIC_GAP).time_ns + (int64_t)point->ns[METRIC_GAP] / 2;
    return call_sites_after_stall(run->call_sites, middle_ns, point->start_ns);
}

/* A stall that keeps coming has its stack taken only the first few times. */
static char *call_site_of(const struct run *run, const struct symptom *symptom,
                          const struct outlier *worst)
{
    const struct selection *slow = &symptom->slow;
    char *site = NULL;
    if (symptom->metric == METRIC_GAP) {
        double least_ns = worst ? worst->point->ns[METRIC_GAP] / 2 : 0;
        site = worst ? site_after_gap(run, worst->point) : NULL;
        for (size_t i = 0; !site && i < MIN_OF(slow->list.count, STALLS_TRIED); i++)
            if (slow->list.items[i]->ns[METRIC_GAP] >= least_ns)
                site = site_after_gap(run, slow->list.items[i]);
    }
    if (!site && slow->list.count &&
        run_lane(run, slow->list.items[0]->lane)->flags & TRACE_LANE_IN_GRAPH)
        return call_sites_of_replays(run->call_sites);
    return site ? site
                : call_sites_of_shape(run->call_sites, symptom->series->shape, 0,
                                      symptom->at.time_ns);
}

/* False if no launches are to blame, or they have no line. */
static bool blame_offender(struct finding *finding, const struct run *run,
                           const struct symptom *symptom, const struct explanation *explanation)
{
    const struct offender *offender = &explanation->offender;
    const struct selection *slow = &symptom->slow;

    if (!offender->flags)
        return false;
    finding->call_site = call_sites_of_shape(
        run->call_sites, offender->shape == TRACE_NO_ID ? symptom->series->shape : offender->shape,
        offender->flags, slow->list.items[slow->list.count / 2]->start_ns);
    finding->site_label = finding->call_site ? explanation->site_label : NULL;
    return finding->call_site != NULL;
}

static void place(struct finding *finding, const struct run *run, const struct symptom *symptom)
{
    /* Launches that were lost are missing from the count between two timed ones. */
    bool can_refine =
        symptom->kind == FINDING_STEP && run->losses.count == 0 && !symptom->of_program;
    struct moment at = can_refine ? onset_of(symptom->series, symptom->at) : symptom->at;

    finding->at_ns = MAX_OF(at.time_ns - run->origin_ns, 0);
    finding->at_launch = at.launch;
    /* The kernel that leads a change of the program may be one that came with it. */
    finding->has_onset = symptom->of_program ? !symptom->from_start : at.launch > 0;
    if (symptom->until.time_ns == TRACE_UNKNOWN)
        return;
    struct moment until = can_refine ? onset_of(symptom->series, symptom->until) : symptom->until;
    finding->until_ns = until.time_ns - run->origin_ns;
    finding->until_launch = until.launch;
}

bool finding_blame(struct finding *finding, const struct explanation *explanation)
{
    if (!explanation->culprit)
        return false;
    finding->explained = explanation->explained;
    finding->call_site = saved_stack_describe(explanation->culprit->stack);
    finding->site_label = finding->call_site ? explanation->site_label : NULL;
    return finding->call_site != NULL;
}

struct finding finding_from(const struct run *run, struct symptom *symptom,
                            struct explanation *explanation, const struct report_options *options)
{
    struct finding finding = finding_blank(symptom->kind, symptom->metric, explanation->cause);
    finding.detail = explanation->detail;
    finding.device = (int)symptom->series->device;
    finding.shape = symptom->series->shape;
    /* An estimate from few timed launches can exceed what the device had to lose. */
    double run_ns = (double)(run->until_ns - run->from_ns) + 1;
    finding.lost_ns = llround(lesser(symptom->lost_ns, run_ns));
    finding.lost_share = (double)finding.lost_ns / run_ns;
    place(&finding, run, symptom);
    finding.before_ns = symptom->before_ns;
    finding.after_ns = symptom->after_ns;
    finding.ratio = greater(symptom->after_ns, 1) / greater(symptom->before_ns, 1);
    finding.rate = symptom->rate;
    finding.of_program = symptom->of_program;

    bool falls = symptom->after_ns < symptom->before_ns;
    finding.account[falls] = symptom->breakdown.account[USUAL];
    finding.account[!falls] = symptom->breakdown.account[SLOW];
    if (symptom->episodes > 1 || symptom->kind == FINDING_DEADLINE)
        finding.occurrences = symptom->episodes;
    if (symptom->kind == FINDING_OUTLIERS)
        count_outliers(&finding, run, symptom);
    name_kernels(&finding, run, symptom);
    const struct outlier *worst = list_worst(&finding, run, symptom);

    list_worst_iterations(&finding, run);
    wording_describe(&finding, run, symptom, explanation->reason, options->live);
    sentences_move(&finding.evidence, &explanation->evidence);
    sentences_move(&finding.ruled_out, &explanation->ruled_out);
    sentences_move(&finding.unknown, &explanation->unknown);
    finding.advice = explanation->advice ? xstrdup(explanation->advice)
                                         : wording_next_step(&finding, run, symptom);
    graph_nodes_describe(&finding, run, symptom);
    finding.range = range_of(run, &symptom->slow);
    if (!options->skip_call_sites && !finding_blame(&finding, explanation) &&
        !blame_offender(&finding, run, symptom, explanation))
        finding.call_site = call_site_of(run, symptom, worst);
    if (options->plots && !options->skip_call_sites)
        stacks_add(&finding, run, symptom, explanation->culprit);

    draw(&finding, run, symptom, options->plots || options->kernel_pattern);
    return finding;
}
