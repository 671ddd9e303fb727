#include "analyzer/compare/node_changes.h"

#include "analyzer/findings/graph_nodes.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <string.h>

/* The replays that both runs have reached, over which the graph was compared. */
static int64_t common_replays(const struct judge *judge, uint32_t key)
{
    uint64_t extent[SIDE_COUNT] = {0};

    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct digest_kernel *graph = digest_kernel(&judge->digest[side], key);

        for (size_t i = 0; graph && i < graph->cells.count; i++)
            extent[side] = MAX_OF(extent[side], graph->cells.items[i].extent);
    }
    return (int64_t)MIN_OF(extent[BEFORE], extent[AFTER]);
}

/* A name among the keys, as the driver spells it. */
static const char *symbol_of(const struct digest *digest, uint32_t name)
{
    for (size_t i = 0; i < digest->kernels.count; i++)
        if (trace_catalog_shapes(digest->keys)[digest->kernels.items[i].key].name == name)
            return digest->kernels.items[i].name;
    return trace_catalog_string(digest->keys, name);
}

void node_changes_blame(const struct judge *judge, struct finding *change,
                        const struct digest_kernel *graph, const struct shift *shift)
{
    if (graph->kind != TRACE_GRAPH)
        return;

    uint32_t name = trace_catalog_shapes(judge->digest->keys)[graph->key].name;
    int64_t replays = common_replays(judge, graph->key);
    enum side slow = change->two_runs->worse ? AFTER : BEFORE;
    struct sampled_replays sides[2];
    double ns[2];

    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        bool in_part = shift->partial && shift->part_side == side;
        int64_t from = in_part ? (int64_t)shift->part_from : 0;
        int64_t until = in_part ? (int64_t)shift->part_until : STRETCHES;

        sides[side == slow] = (struct sampled_replays){
            &judge->digest[side].node_samples,
            {.from_ns = replays * from / STRETCHES, .until_ns = replays * until / STRETCHES - 1}};
        ns[side == slow] = in_part ? shift->part_ns : shift->ns[side];
    }

    struct node_growth growth = node_growth_of(sides, &name, 1);
    graph_nodes_blame(change, &(struct node_evidence){
                                  .growth = growth,
                                  .kernel = symbol_of(&judge->digest[AFTER], growth.kernel),
                                  .graph = graph->name,
                                  .excess_ns = growth_ns(ns),
                                  .slow_first = slow == BEFORE,
                              });
}

void node_changes_mark_table(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct finding *change = &comparison->changes.items[i];

        for (size_t k = 0; change->node && k < comparison->kernels.count; k++) {
            struct compared_kernel *row = &comparison->kernels.items[k];

            if (strcmp(row->name, change->kernels.items[0]) == 0 &&
                strcmp(row->verdict, "slower") != 0 && strcmp(row->verdict, "faster") != 0) {
                row->verdict = change->two_runs->worse ? "slower" : "faster";
                row->ratio = (struct interval){NAN, NAN, NAN};
            }
        }
    }
}
