#include "analyzer/findings/graph_nodes.h"

#include "analyzer/base/names.h"
#include "analyzer/base/units.h"
#include "analyzer/causes/explanation.h"
#include "analyzer/model/stats.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A kernel is to blame if it bears this share of its graph's growth, and one node of it if that
 * bears this share of the kernel's. */
static const double TO_BLAME = 0.5, ALONE = 0.7;

/* Of the growth of a replay: samples that show less have missed the change. */
static const double LEAST_SHOWN = 0.3;

enum {
    MOST_GRAPHS = 16
};

/* Where no cause was found, the headline says what is known instead. False if it has a cause. */
static bool lead_with(struct finding *finding, const char *what, double before_ns, double after_ns)
{
    char *old = finding->headline;
    const char *rest = strstr(old, NO_CAUSE_FOUND);

    if (finding->cause != CAUSE_UNEXPLAINED || !rest)
        return false;
    finding->headline = xasprintf("%.*s%s %s from %s to %s", (int)(rest - old), old, what,
                                  after_ns > before_ns ? "grew" : "fell",
                                  format_duration(before_ns).text, format_duration(after_ns).text);
    free(old);
    return true;
}

static struct finding_node *node_of(const struct node_evidence *evidence)
{
    const struct node_growth *growth = &evidence->growth;
    bool is_alone = growth_ns(growth->node_ns) >= ALONE * growth_ns(growth->kernel_ns);
    const double *ns = is_alone ? growth->node_ns : growth->kernel_ns;
    struct finding_node *node = xcalloc(1, sizeof *node);

    *node = (struct finding_node){
        .kernel = name_demangle(evidence->kernel),
        .graph = name_demangle(evidence->graph),
        .place = is_alone ? (int64_t)growth->place + 1 : TRACE_UNKNOWN,
        .launches = is_alone ? 1 : growth->nodes,
        .before_ns = ns[evidence->slow_first],
        .after_ns = ns[!evidence->slow_first],
    };
    return node;
}

/* "gemv, kernel 4 of graph 63d253," or "the 24 launches of gemv in graph 63d253". */
static char *node_text(const struct finding_node *node)
{
    char *kernel = name_short(node->kernel);
    const char *size = strstr(node->graph, " (");
    int length = (int)(size ? (size_t)(size - node->graph) : strlen(node->graph));
    char *text = node->place == TRACE_UNKNOWN
                     ? xasprintf("the %" PRId64 " launches of %s in %.*s", node->launches, kernel,
                                 length, node->graph)
                     : xasprintf("%s, kernel %" PRId64 " of %.*s,", kernel, node->place, length,
                                 node->graph);

    free(kernel);
    return text;
}

/* The node's sentences come before the finding's others. */
static void describe_node(struct finding *finding, const struct node_evidence *evidence)
{
    const struct node_growth *growth = &evidence->growth;
    const struct finding_node *node = finding->node;
    double share = fabs(node->after_ns - node->before_ns) / growth_ns(growth->all_ns);
    char *what = node_text(node);
    struct sentences first = {0};
    bool leads = lead_with(finding, what, node->before_ns, node->after_ns);

    if (!leads)
        sentences_add(&first, "Within the replays, %s went from %s to %s.", what,
                      format_duration(node->before_ns).text, format_duration(node->after_ns).text);
    sentences_add(&first,
                  "That is %s of the change in %zu usual and %zu slow replays that were timed node "
                  "by node, which adds a few us to each node.%s",
                  format_share(lesser(share, 1)).text, growth->replays[0], growth->replays[1],
                  leads ? " No cause was found." : "");
    if (growth->graphs > 1)
        sentences_add(&first, "Its times are means over %u graphs, since one had too few samples.",
                      growth->graphs);
    sentences_move(&first, &finding->evidence);
    finding->evidence = first;
    free(what);
}

static void put_first(struct finding *finding, const char *kernel)
{
    LIST_ADD(&finding->kernels);
    memmove(finding->kernels.items + 1, finding->kernels.items,
            (finding->kernels.count - 1) * sizeof *finding->kernels.items);
    finding->kernels.items[0] = xstrdup(kernel);
    if (finding->of_program)
        return;

    char *change = xasprintf("its graph %s", finding->change);
    free(finding->change);
    finding->change = change;
}

static void advise(struct finding *finding, const char *advice)
{
    if (finding->cause != CAUSE_UNEXPLAINED || !finding->advice)
        return;
    free(finding->advice);
    finding->advice = xstrdup(advice);
}

void graph_nodes_blame(struct finding *finding, const struct node_evidence *evidence)
{
    const struct node_growth *growth = &evidence->growth;
    double all_ns = growth_ns(growth->all_ns);

    if (!growth->kernel || all_ns <= LEAST_SHOWN * greater(evidence->excess_ns, 0))
        return;
    if (growth_ns(growth->kernel_ns) < TO_BLAME * all_ns) {
        sentences_add(&finding->evidence, "No one kernel of the graph bears most of it.");
        return;
    }
    finding->node = node_of(evidence);
    describe_node(finding, evidence);
    put_first(finding, evidence->kernel);
    advise(finding, "check whether that kernel's arguments or data differ in the slow replays; "
                    "KWATCH_TIMER=cupti times each kernel of every replay.");
}

static struct sampled_replays replays_of(const struct run *run, const struct selection *selection)
{
    struct time_interval extent = {.from_ns = INT64_MAX, .until_ns = INT64_MIN};

    for (size_t i = 0; i < selection->list.count; i++) {
        extent.from_ns = MIN_OF(extent.from_ns, selection->list.items[i]->start_ns);
        extent.until_ns = MAX_OF(extent.until_ns, selection->list.items[i]->start_ns);
    }
    return (struct sampled_replays){&run->node_samples, extent};
}

/* The symptom's own, and then the others that slowed with it. Returns how many. */
static size_t graphs_of(const struct run *run, const struct symptom *symptom,
                        uint32_t graphs[MOST_GRAPHS])
{
    size_t count = 1;

    graphs[0] = run_shape(run, symptom->series->shape)->name;
    for (size_t i = 0; i < symptom->victims.count && count < MOST_GRAPHS; i++) {
        const struct trace_shape *shape = run_shape(run, symptom->victims.items[i].series->shape);
        size_t at = 0;

        while (at < count && graphs[at] != shape->name)
            at++;
        if (at == count && shape->kind == TRACE_GRAPH)
            graphs[count++] = shape->name;
    }
    return count;
}

static void describe_replays(struct finding *finding, const struct run *run,
                             const struct symptom *symptom)
{
    struct sampled_replays sides[] = {replays_of(run, &symptom->usual),
                                      replays_of(run, &symptom->slow)};
    struct time_interval usual = sides[0].interval, slow = sides[1].interval;
    uint32_t graphs[MOST_GRAPHS];

    if (symptom->series->timer != TRACE_TIMER_IMPORTED)
        advise(finding, "record with KWATCH_TIMER=cupti and no budget, which times each kernel of "
                        "every replay.");
    /* Slow replays that lie among the usual ones are hardly ever among the samples. */
    if (usual.from_ns <= slow.until_ns && slow.from_ns <= usual.until_ns)
        return;

    struct node_growth growth = node_growth_of(sides, graphs, graphs_of(run, symptom, graphs));
    graph_nodes_blame(finding, &(struct node_evidence){
                                   .growth = growth,
                                   .kernel = trace_catalog_string(run->catalog, growth.kernel),
                                   .graph = trace_catalog_string(run->catalog, growth.graph),
                                   .excess_ns = selection_median(&symptom->slow, METRIC_DURATION) -
                                                selection_median(&symptom->usual, METRIC_DURATION),
                                   .slow_first = slow.from_ns < usual.from_ns,
                               });
}

/* Each node was timed, so the finding's own figures are the node's. */
static void describe_timed_node(struct finding *finding, const struct run *run,
                                const struct symptom *symptom)
{
    unsigned number = context_node_number(symptom->place.context);
    char *kernel = run_short_name(run, symptom->series->shape);
    char *what = xasprintf("launch %u of %s in each replay of a graph", number, kernel);
    bool has_levels =
        !finding->of_program && (finding->kind == FINDING_STEP || finding->kind == FINDING_DRIFT);

    if (has_levels && lead_with(finding, what, finding->before_ns, finding->after_ns))
        sentences_add(&finding->evidence, "No cause was found.");
    else
        sentences_add(&finding->evidence,
                      "It is this kernel's launch %u in each replay of a graph.", number);
    free(what);
    free(kernel);
}

void graph_nodes_describe(struct finding *finding, const struct run *run,
                          const struct symptom *symptom)
{
    const struct point *point = symptom->slow.list.count ? symptom->slow.list.items[0] : NULL;

    if (symptom->metric != METRIC_DURATION || !point)
        return;
    if (run_shape(run, symptom->series->shape)->kind == TRACE_GRAPH)
        describe_replays(finding, run, symptom);
    else if (run_lane(run, point->lane)->flags & TRACE_LANE_IN_GRAPH && symptom->place.by_context &&
             !symptom->pooled)
        describe_timed_node(finding, run, symptom);
}
