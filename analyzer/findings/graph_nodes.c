#include "analyzer/findings/graph_nodes.h"

#include "analyzer/base/units.h"
#include "analyzer/model/stats.h"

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

static struct time_interval extent_of(const struct selection *selection)
{
    struct time_interval extent = {.from_ns = INT64_MAX, .until_ns = INT64_MIN};

    for (size_t i = 0; i < selection->list.count; i++) {
        extent.from_ns = MIN_OF(extent.from_ns, selection->list.items[i]->start_ns);
        extent.until_ns = MAX_OF(extent.until_ns, selection->list.items[i]->start_ns);
    }
    return extent;
}

/* Slow replays that lie among the usual ones are hardly ever among the samples. */
static struct node_growth find_node(const struct run *run, const struct symptom *symptom)
{
    struct time_interval usual = extent_of(&symptom->usual), slow = extent_of(&symptom->slow);
    uint32_t graphs[MOST_GRAPHS] = {run_shape(run, symptom->series->shape)->name};
    size_t count = 1;

    if (usual.from_ns <= slow.until_ns && slow.from_ns <= usual.until_ns)
        return (struct node_growth){0};
    for (size_t i = 0; i < symptom->victims.count && count < MOST_GRAPHS; i++) {
        const struct trace_shape *shape = run_shape(run, symptom->victims.items[i].series->shape);
        size_t at = 0;

        while (at < count && graphs[at] != shape->name)
            at++;
        if (at == count && shape->kind == TRACE_GRAPH)
            graphs[count++] = shape->name;
    }

    struct node_growth growth = node_growth_of(&run->node_samples, graphs, count, usual, slow);
    double excess_ns = selection_median(&symptom->slow, METRIC_DURATION) -
                       selection_median(&symptom->usual, METRIC_DURATION);
    return growth.all_ns >= LEAST_SHOWN * excess_ns ? growth : (struct node_growth){0};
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

static void blame(struct finding *finding, const struct run *run, const struct symptom *symptom,
                  const struct node_growth *growth)
{
    char *kernel = run_short_string(run, growth->kernel);
    char *graph = run_short_name(run, symptom->series->shape);
    double node_ns = growth->slow_ns - growth->usual_ns;

    if (node_ns >= ALONE * growth->kernel_ns)
        sentences_add(&finding->evidence, "Kernel %u of the graph, %s, takes %s more.",
                      growth->place + 1, kernel, format_duration(node_ns).text);
    else
        sentences_add(&finding->evidence, "The graph's %u launches of %s take %s more in all.",
                      growth->nodes, kernel, format_duration(growth->kernel_ns).text);
    sentences_add(&finding->evidence,
                  "That is by %zu usual and %zu slow replays that were timed node by node, of %s.",
                  growth->usual_count, growth->slow_count, graph);
    put_first(finding, trace_catalog_string(run->catalog, growth->kernel));
    free(graph);
    free(kernel);
}

static void describe_replays(struct finding *finding, const struct run *run,
                             const struct symptom *symptom)
{
    struct node_growth growth = find_node(run, symptom);
    bool has_blame = growth.kernel && growth.kernel_ns >= TO_BLAME * growth.all_ns;

    if (has_blame)
        blame(finding, run, symptom, &growth);
    else if (growth.kernel)
        sentences_add(&finding->evidence, "No one kernel of the graph bears most of it.");
    if (finding->cause != CAUSE_UNEXPLAINED || symptom->series->timer == TRACE_TIMER_IMPORTED)
        return;
    free(finding->advice);
    finding->advice = xstrdup(
        has_blame ? "check whether that kernel's arguments or data differ in the slow replays; "
                    "KWATCH_TIMER=cupti times each kernel of every replay."
                  : "record with KWATCH_TIMER=cupti and no budget, which times each kernel of "
                    "every replay.");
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
        sentences_add(&finding->evidence,
                      "It is this kernel's launch %u in each replay of a graph.",
                      context_node_number(symptom->place.context));
}
