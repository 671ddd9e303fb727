#include "analyzer/model/node_samples.h"

#include "analyzer/model/stats.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SAMPLES = 1 << 19, /* 20 MiB */
    MOST_HALVINGS = 30,
    LEAST_REPLAYS = 2, /* on either side, so that one disturbed replay blames no node */
};

/* One place in the graphs, with means over those that were sampled on both sides. */
struct node {
    uint32_t kernel, first_graph, graphs;
    double ns[2];
};

/* What one side's samples say of one place in one graph. */
struct level {
    uint32_t kernel;
    size_t count;
    double ns;
};

struct levels {
    LIST(struct level) list; /* by place */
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

void node_samples_add_row(struct node_samples *samples, const struct trace_node_sample *row)
{
    if (samples->list.count == MOST_SAMPLES && samples->halvings < MOST_HALVINGS)
        halve(samples);
    if (samples->list.count < MOST_SAMPLES && (uint64_t)row->place < MOST_SAMPLES &&
        is_kept(samples, row))
        *LIST_ADD(&samples->list) = *row;
}

void node_samples_add(struct node_samples *samples, const struct trace_batch *batch)
{
    for (size_t i = 0; i < batch->node_samples.count; i++)
        node_samples_add_row(samples, &batch->node_samples.rows[i]);
}

static int by_place_and_duration(const void *left, const void *right)
{
    const struct trace_node_sample *a = left, *b = right;

    return a->place != b->place ? stats_by_leading_key(&a->place, &b->place)
                                : stats_by_leading_key(&a->duration_ns, &b->duration_ns);
}

/* A level is the lower median, since disturbances only add to a time. */
static struct levels levels_of(const struct sampled_replays *side, uint32_t graph)
{
    LIST(struct trace_node_sample) own = {0};
    struct levels levels = {0};

    for (size_t i = 0; i < side->samples->list.count; i++) {
        const struct trace_node_sample *row = &side->samples->list.items[i];

        if (row->graph == graph && row->time_ns >= side->interval.from_ns &&
            row->time_ns <= side->interval.until_ns)
            *LIST_ADD(&own) = *row;
    }
    if (own.count)
        qsort(own.items, own.count, sizeof *own.items, by_place_and_duration);
    for (size_t at = 0, end = 0; at < own.count; at = end) {
        while (end < own.count && own.items[end].place == own.items[at].place)
            end++;

        const struct trace_node_sample *median = &own.items[(at + end - 1) / 2];
        while (levels.list.count < (size_t)median->place)
            *LIST_ADD(&levels.list) = (struct level){0};
        *LIST_ADD(&levels.list) =
            (struct level){(uint32_t)median->kernel, end - at, (double)median->duration_ns};
    }
    free(own.items);
    return levels;
}

static void add_graph(struct nodes *nodes, const struct sampled_replays sides[2], uint32_t graph)
{
    struct levels levels[] = {levels_of(&sides[0], graph), levels_of(&sides[1], graph)};

    for (size_t place = 0; place < MIN_OF(levels[0].list.count, levels[1].list.count); place++) {
        struct level level[] = {levels[0].list.items[place], levels[1].list.items[place]};

        if (nodes->list.count == place)
            *LIST_ADD(&nodes->list) = (struct node){0};

        struct node *node = &nodes->list.items[place];
        if (!level[0].count || !level[1].count || level[0].kernel != level[1].kernel ||
            (node->graphs && node->kernel != level[0].kernel))
            continue;
        if (node->graphs++ == 0) {
            node->kernel = level[0].kernel;
            node->first_graph = graph;
        }
        for (int side = 0; side < 2; side++) {
            node->ns[side] += (level[side].ns - node->ns[side]) / node->graphs;
            nodes->replays[side] += place == 0 ? level[side].count : 0;
        }
    }
    free(levels[0].list.items);
    free(levels[1].list.items);
}

/* 0 if none grew. */
static uint32_t most_grown_kernel(const struct nodes *nodes)
{
    LIST(double) by_kernel = {0};
    uint32_t most = 0;
    double most_ns = 0;

    for (size_t i = 0; i < nodes->list.count; i++) {
        const struct node *node = &nodes->list.items[i];

        while (by_kernel.count <= node->kernel)
            *LIST_ADD(&by_kernel) = 0;
        by_kernel.items[node->kernel] += growth_ns(node->ns);
    }
    for (uint32_t kernel = 1; kernel < by_kernel.count; kernel++) {
        if (by_kernel.items[kernel] > most_ns) {
            most = kernel;
            most_ns = by_kernel.items[kernel];
        }
    }
    free(by_kernel.items);
    return most;
}

static struct node_growth greatest_growth(const struct nodes *nodes)
{
    struct node_growth growth = {.kernel = most_grown_kernel(nodes),
                                 .replays = {nodes->replays[0], nodes->replays[1]}};

    for (uint32_t place = 0; growth.kernel && place < nodes->list.count; place++) {
        const struct node *node = &nodes->list.items[place];
        bool runs_it = node->kernel == growth.kernel;

        for (int side = 0; side < 2; side++) {
            growth.all_ns[side] += node->ns[side];
            growth.kernel_ns[side] += runs_it ? node->ns[side] : 0;
        }
        growth.nodes += runs_it;
        if (runs_it && growth_ns(node->ns) > growth_ns(growth.node_ns)) {
            growth.place = place;
            growth.graph = node->first_graph;
            growth.graphs = node->graphs;
            memcpy(growth.node_ns, node->ns, sizeof node->ns);
        }
    }
    return growth;
}

static bool has_enough(const struct nodes *nodes)
{
    return MIN_OF(nodes->replays[0], nodes->replays[1]) >= LEAST_REPLAYS;
}

struct node_growth node_growth_of(const struct sampled_replays sides[2], const uint32_t *graphs,
                                  size_t graph_count)
{
    struct nodes nodes = {0};

    for (size_t i = 0; i < graph_count && !has_enough(&nodes); i++)
        add_graph(&nodes, sides, graphs[i]);

    struct node_growth growth =
        has_enough(&nodes) ? greatest_growth(&nodes) : (struct node_growth){0};
    free(nodes.list.items);
    return growth;
}
