#include "analyzer/findings/stacks.h"

#include "analyzer/model/stats.h"

enum {
    MOST_STACKS = 3
};

/* Whether the launch was called at the end of the gap before a point. */
static bool ends_gap(const struct capture *capture, const struct point *point)
{
    return point->ns[METRIC_GAP] > 0 && capture->call_ns <= point->start_ns &&
           capture->call_ns >=
               moment_of(point, METRIC_GAP).time_ns + (int64_t)point->ns[METRIC_GAP] / 2;
}

static bool belongs_to(const struct symptom *symptom, const struct capture *capture)
{
    for (size_t i = 0; i < symptom->outliers.count; i++)
        if (ends_gap(capture, symptom->outliers.items[i].point))
            return true;
    for (size_t i = 0; i < symptom->slow.list.count; i++)
        if (ends_gap(capture, symptom->slow.list.items[i]))
            return true;
    return false;
}

/* The capture after the longest of the symptom's stalls whose stack is none of those listed. */
static const struct capture *next_stall(const struct run *run, const struct symptom *symptom,
                                        const struct capture *const *listed, size_t listed_count)
{
    size_t count;
    const struct capture *captures = call_sites_captures(run->call_sites, &count), *longest = NULL;

    for (size_t i = 0; i < count; i++) {
        bool is_better = captures[i].stall_ns > (longest ? longest->stall_ns : 0);

        for (size_t j = 0; j < listed_count; j++)
            is_better &= captures[i].stack != listed[j]->stack;
        if (is_better && belongs_to(symptom, &captures[i]))
            longest = &captures[i];
    }
    return longest;
}

static void add_stack(struct finding *finding, const struct run *run, const struct capture *capture,
                      int64_t stall_ns)
{
    struct stack_lines lines = call_sites_stack(run->call_sites, capture);

    if (lines.list.count)
        *LIST_ADD(&finding->stacks) = (struct host_stack){
            .kernel = capture->kernel ? run_short_string(run, capture->kernel) : NULL,
            .at_ns = MAX_OF(capture->call_ns, run->origin_ns) - run->origin_ns,
            .stall_ns = stall_ns,
            .lines = lines,
        };
}

void stacks_add(struct finding *finding, const struct run *run, const struct symptom *symptom,
                const struct activity *culprit)
{
    const struct capture *listed[MOST_STACKS], *next;
    size_t count = 0;

    if (finding->metric != METRIC_GAP && finding->cause != CAUSE_HOST)
        return;
    if (culprit && culprit->stack) {
        *LIST_ADD(&finding->stacks) = (struct host_stack){
            .at_ns = MAX_OF(culprit->first_ns, run->origin_ns) - run->origin_ns,
            .lines = stack_lines_of(culprit->stack->frames, culprit->stack->depth, ""),
        };
        return;
    }
    while (count < MOST_STACKS && (next = next_stall(run, symptom, listed, count))) {
        listed[count++] = next;
        add_stack(finding, run, next, next->stall_ns);
    }
    next = call_sites_nearest(run->call_sites, run_shape(run, finding->shape)->name,
                              symptom->at.time_ns);
    if (finding->stacks.count == 0 && next)
        add_stack(finding, run, next, 0);
}
