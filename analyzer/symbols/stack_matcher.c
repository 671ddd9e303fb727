#include "analyzer/symbols/stack_matcher.h"

#include "analyzer/base/memory.h"

static struct trace_batch candidates_of(const struct trace_batch *batch,
                                        const struct trace_catalog *catalog)
{
    const struct trace_shape *shapes = trace_catalog_shapes(catalog);
    const struct trace_lane *lanes = trace_catalog_lanes(catalog);
    struct trace_batch kept = {0};
    bool was_legacy = true;

    for (size_t i = 0; i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        bool is_legacy = lanes[launch->lane].flags & TRACE_LANE_LEGACY_STREAM;

        if ((shapes[launch->shape].kind >= TRACE_COPY || (is_legacy && !was_legacy)) &&
            !trace_batch_add_launches(&kept, launch, 1))
            out_of_memory();
        was_legacy = is_legacy;
    }
    if (!trace_batch_add_stack_frames(&kept, batch->stack_frames.rows, batch->stack_frames.count))
        out_of_memory();
    return kept;
}

static void match(const struct blame *stacks, const struct trace_batch *batch,
                  const struct trace_catalog *catalog, stack_match *found, void *context)
{
    const struct trace_lane *lanes = trace_catalog_lanes(catalog);

    for (size_t i = 0; i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        const struct blamed *stack =
            blame_find(stacks, launch->call_ns, lanes[launch->lane].thread);

        if (stack && launch->call_ns != TRACE_UNKNOWN)
            found(context, stack->rows, stack->depth, launch);
    }
}

void stack_matcher_add(struct stack_matcher *matcher, const struct trace_batch *batch,
                       const struct trace_catalog *catalog, stack_match *found, void *context)
{
    struct trace_batch next = candidates_of(batch, catalog);

    if (!matcher->stacks)
        matcher->stacks = blame_new(catalog);
    match(matcher->stacks, &next, catalog, found, context);
    blame_read(matcher->stacks, &next);
    match(matcher->stacks, &matcher->last, catalog, found, context);
    match(matcher->stacks, &next, catalog, found, context);
    trace_batch_free(&matcher->last);
    matcher->last = next;
}

void stack_matcher_free(struct stack_matcher *matcher)
{
    blame_free(matcher->stacks);
    trace_batch_free(&matcher->last);
}
