#include "analyzer/symbols/stack_matcher.h"

#include "analyzer/base/memory.h"

#include <stdlib.h>

struct stack {
    int64_t call_ns, thread;
    const struct trace_stack_frame *rows;
    size_t depth;
};

struct stacks {
    LIST(struct stack) list;
};

static int by_call(const void *left, const void *right)
{
    const struct stack *a = left, *b = right;

    return a->call_ns != b->call_ns ? (a->call_ns > b->call_ns) - (a->call_ns < b->call_ns)
                                    : (a->thread > b->thread) - (a->thread < b->thread);
}

static void list_stacks(struct stacks *stacks, const struct trace_batch *batch)
{
    const struct trace_stack_frame *rows = batch->stack_frames.rows;

    for (size_t first = 0, depth; first < batch->stack_frames.count; first += depth) {
        depth = trace_stack_depth(rows + first, batch->stack_frames.count - first);
        *LIST_ADD(&stacks->list) =
            (struct stack){rows[first].call_ns, rows[first].thread, rows + first, depth};
    }
    LIST_SORT(&stacks->list, by_call);
}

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

static void match(const struct stacks *stacks, const struct trace_batch *batch,
                  const struct trace_catalog *catalog, stack_match *found, void *context)
{
    const struct trace_lane *lanes = trace_catalog_lanes(catalog);

    for (size_t i = 0; stacks->list.count && i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        struct stack key = {.call_ns = launch->call_ns, .thread = lanes[launch->lane].thread};
        const struct stack *stack =
            bsearch(&key, stacks->list.items, stacks->list.count, sizeof key, by_call);

        if (stack && launch->call_ns != TRACE_UNKNOWN)
            found(context, stack->rows, stack->depth, launch);
    }
}

void stack_matcher_add(struct stack_matcher *matcher, const struct trace_batch *batch,
                       const struct trace_catalog *catalog, stack_match *found, void *context)
{
    struct trace_batch next = candidates_of(batch, catalog);
    struct stacks old = {0}, new = {0};

    list_stacks(&old, &matcher->last);
    list_stacks(&new, &next);
    match(&new, &matcher->last, catalog, found, context);
    match(&old, &next, catalog, found, context);
    match(&new, &next, catalog, found, context);
    free(old.list.items);
    free(new.list.items);
    trace_batch_free(&matcher->last);
    matcher->last = next;
}

void stack_matcher_free(struct stack_matcher *matcher)
{
    trace_batch_free(&matcher->last);
}
