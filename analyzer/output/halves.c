#include "analyzer/output/halves.h"

#include "analyzer/base/memory.h"
#include "analyzer/model/stats.h"
#include "analyzer/symbols/own_frame.h"

#include <stdlib.h>

struct reference {
    int64_t stack_ns, thread;
};

struct references {
    LIST(struct reference) list;
};

static int by_time_and_thread(const void *left, const void *right)
{
    const struct reference *a = left, *b = right;

    return a->stack_ns != b->stack_ns ? stats_by_leading_key(a, b)
                                      : stats_by_leading_key(&a->thread, &b->thread);
}

static struct references references_of(const struct trace_batch *batch)
{
    const struct trace_activity *rows = batch->activities.rows;
    struct references references = {0};

    for (size_t i = 0; i < batch->activities.count; i++)
        *LIST_ADD(&references.list) = (struct reference){rows[i].stack_ns, rows[i].thread};
    for (size_t i = 0; i < batch->failures.count; i++)
        *LIST_ADD(&references.list) =
            (struct reference){batch->failures.rows[i].stack_ns, batch->failures.rows[i].thread};
    LIST_SORT(&references.list, by_time_and_thread);
    return references;
}

static bool refers_to(const struct references *references, const struct trace_stack_frame *stack)
{
    struct reference wanted = {stack->call_ns, stack->thread};

    return references->list.count &&
           bsearch(&wanted, references->list.items, references->list.count, sizeof wanted,
                   by_time_and_thread);
}

static void share_stacks(const struct trace_batch *batch, struct trace_batch halves[2])
{
    struct references references[2] = {references_of(&halves[0]), references_of(&halves[1])};
    size_t count = batch->stack_frames.count;

    for (size_t first = 0, depth; first < count; first += depth) {
        const struct trace_stack_frame *stack = batch->stack_frames.rows + first;
        bool takes[2] = {refers_to(&references[0], stack), refers_to(&references[1], stack)};

        depth = trace_stack_depth(stack, count - first);
        if (!takes[0] && !takes[1])
            takes[first + depth == count || 2 * first >= count] = true;
        for (int half = 0; half < 2; half++)
            if (takes[half] && !trace_batch_add_stack_frames(&halves[half], stack,
                                                             MIN_OF(depth, MOST_STACK_FRAMES)))
                out_of_memory();
    }
    free(references[0].list.items);
    free(references[1].list.items);
}

void halves_of(const struct trace_batch *batch, struct trace_batch halves[2])
{
    struct trace_batch rest = *batch;

    rest.stack_frames = (struct trace_batch){0}.stack_frames;
    halves[0] = halves[1] = rest;
#define X(type, member)                               \
    halves[0].member.count /= 2;                      \
    halves[1].member.count -= halves[0].member.count; \
    if (halves[0].member.count)                       \
        halves[1].member.rows += halves[0].member.count;
    TRACE_TABLES(X)
#undef X
    share_stacks(batch, halves);
}
