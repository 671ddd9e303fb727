#include "analyzer/model/node_samples.h"

#include "analyzer/model/stats.h"

#include <stdlib.h>

enum {
    MOST_SAMPLES = 1 << 19, /* 20 MiB */
    MOST_HALVINGS = 30,
    LEAST_REPLAYS = 2, /* on either side, so that one disturbed replay blames no node */
};

/* One place in the graphs, with sums over those that were sampled on both sides. */
struct node {
    uint32_t kernel, graphs;
    double ns[2];
};

struct nodes {
    LIST(struct node) list; /* by place */
    size_t replays[2];
};

static bool is_kept(const struct node_samples *samples, const struct trace_node_sample *row)
{
    return stats_scatter((uint64_t)row->time_ns) % (1U << samples->halvings) == 0;
}

static void halve(struct node_samples *samples)
{
    size_t kept = 0;

    samples->halvings++;
    for (size_t i = 0; i < samples->list.count; i++)
        if (is_kept(samples, &samples->list.items[i]))
            samples->list.items[kept++] = samples->list.items[i];
    samples->list.count = kept;
}

void node_samples_add(struct node_samples *samples, const struct trace_batch *batch)
{
    for (size_t i = 0; i < batch->node_samples.count; i++) {
        const struct trace_node_sample *row = &batch->node_samples.rows[i];

        if (samples->list.count == MOST_SAMPLES && samples->halvings < MOST_HALVINGS)
            halve(samples);
        if (samples->list.count < MOST_SAMPLES && row->place < MOST_SAMPLES &&
            is_kept(samples, row))
            *LIST_ADD(&samples->list) = *row;
    }
}

static int by_place(const void *left, const void *right)
{
    const struct trace_node_sample *a = left, *b = right;

    return stats_by_leading_key(&a->place, &b->place);
}

/* The lower median of the samples in an interval. Disturbances only add to a time. */
static double level_ns(const struct trace_node_sample *first, const struct trace_node_sample *end,
                       struct time_interval interval, size_t *count)
{
    LIST(float) ns = {0};

    for (const struct trace_node_sample *row = first; row < end; row++)
        if (row->time_ns >= interval.from_ns && row->time_ns <= interval.until_ns)
            *LIST_ADD(&ns) = (float)row->duration_ns;
    stats_sort(ns.items, ns.count);

    double level = ns.count ? ns.items[(ns.count - 1) / 2] : 0;
    *count = ns.count;
    free(ns.items);
    return level;
}

static void add_graph(struct nodes *nodes, const struct node_samples *samples, uint32_t graph,
                      const struct time_interval sides[2])
{
    LIST(struct trace_node_sample) own = {0};

    for (size_t i = 0; i < samples->list.count; i++)
        if (samples->list.items[i].graph == graph)
            *LIST_ADD(&own) = samples->list.items[i];
    if (own.count)
        qsort(own.items, own.count, sizeof *own.items, by_place);
    for (size_t at = 0, end = 0; at < own.count; at = end) {
        const struct trace_node_sample *first = &own.items[at];
        size_t counts[2];
        double ns[2];

        while (end < own.count && own.items[end].place == first->place)
            end++;
        for (int side = 0; side < 2; side++)
            ns[side] = level_ns(first, own.items + end, sides[side], &counts[side]);
        while (nodes->list.count <= (size_t)first->place)
            *LIST_ADD(&nodes->list) = (struct node){0};

        struct node *node = &nodes->list.items[first->place];
        if (!counts[0] || !counts[1] || (node->graphs && node->kernel != first->kernel))
            continue;
        node->kernel = (uint32_t)first->kernel;
        node->graphs++;
        for (int side = 0; side < 2; side++) {
            node->ns[side] += ns[side];
            nodes->replays[side] += at == 0 ? counts[side] : 0;
        }
    }
    free(own.items);
}

static double growth_ns(const struct node *node)
{
    return (node->ns[1] - node->ns[0]) / greater(node->graphs, 1);
}

static struct node_growth greatest_growth(const struct nodes *nodes)
{
    const struct node *first = nodes->list.items, *end = first + nodes->list.count, *most = NULL;
    struct node_growth growth = {.usual_count = nodes->replays[0], .slow_count = nodes->replays[1]};
    LIST(double) by_kernel = {0};

    for (const struct node *node = first; node < end; node++) {
        while (by_kernel.count <= node->kernel)
            *LIST_ADD(&by_kernel) = 0;
        by_kernel.items[node->kernel] += growth_ns(node);
        growth.all_ns += growth_ns(node);
    }
    for (uint32_t kernel = 1; kernel < by_kernel.count; kernel++) {
        if (by_kernel.items[kernel] > growth.kernel_ns) {
            growth.kernel = kernel;
            growth.kernel_ns = by_kernel.items[kernel];
        }
    }
    for (const struct node *node = first; growth.kernel && node < end; node++) {
        if (node->kernel == growth.kernel) {
            growth.nodes++;
            most = !most || growth_ns(node) > growth_ns(most) ? node : most;
        }
    }
    if (most) {
        growth.place = (uint32_t)(most - first);
        growth.usual_ns = most->ns[0] / most->graphs;
        growth.slow_ns = most->ns[1] / most->graphs;
    }
    free(by_kernel.items);
    return growth;
}

static bool has_enough(const struct nodes *nodes)
{
    return MIN_OF(nodes->replays[0], nodes->replays[1]) >= LEAST_REPLAYS;
}

struct node_growth node_growth_of(const struct node_samples *samples, const uint32_t *graphs,
                                  size_t graph_count, struct time_interval usual,
                                  struct time_interval slow)
{
    struct nodes nodes = {0};

    for (size_t i = 0; i < graph_count && !has_enough(&nodes); i++)
        add_graph(&nodes, samples, graphs[i], (struct time_interval[]){usual, slow});

    struct node_growth growth =
        has_enough(&nodes) ? greatest_growth(&nodes) : (struct node_growth){0};
    free(nodes.list.items);
    return growth;
}
