#include "analyzer/input/host/nesting.h"

#include <stdbool.h>
#include <stdlib.h>

int thread_interval_compare(const void *left, const void *right)
{
    const struct thread_interval *a = left, *b = right;

    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

static bool holds(const struct nested *outer, struct thread_interval when)
{
    return outer->when.thread == when.thread && outer->when.end_ns >= when.end_ns;
}

void nesting_settle(struct nesting *nesting)
{
    struct nested *items = nesting->list.items;
    size_t open[NESTING_MAX_DEPTH], depth = 0, kept = 0;

    LIST_SORT(&nesting->list, thread_interval_compare);
    for (size_t i = 0; i < nesting->list.count; i++) {
        while (depth && !holds(&items[open[depth - 1]], items[i].when))
            depth--;
        if (depth == NESTING_MAX_DEPTH)
            continue;
        items[kept] = items[i];
        items[kept].outer = depth ? kept - open[depth - 1] : 0;
        open[depth++] = kept++;
    }
    nesting->list.count = kept;
}

const struct nested *nesting_around(const struct nesting *nesting, struct thread_interval when)
{
    const struct nested *items = nesting->list.items;
    size_t low = 0, high = nesting->list.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (thread_interval_compare(&items[middle], &when) <= 0)
            low = middle + 1;
        else
            high = middle;
    }

    const struct nested *nested = low ? &items[low - 1] : NULL;
    while (nested && !holds(nested, when))
        nested = nested_outer(nested);
    return nested;
}
