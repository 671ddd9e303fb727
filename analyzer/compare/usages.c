#include "analyzer/compare/usages.h"

#include "analyzer/model/stats.h"

#include <math.h>

/* Counts that chance makes differ by their root; this many times that is no chance. */
static const double COUNT_DEVIATIONS = 4;

struct counting {
    const struct digest *digest;
    double iterations, scale;
    double start_up_scale; /* of the launches that each process makes while starting */
    enum side slow;
    bool exact;
    struct usages usages;
};

/* Whether it is in one run only because of how the runs were recorded, or how long they are. */
static bool is_no_news(const struct counting *counting, const struct digest_kernel *kernel,
                       enum side side)
{
    const struct digest *own = &counting->digest[side], *other = &counting->digest[!side];
    bool longer = (side == AFTER ? 1 : -1) * log(counting->scale / counting->start_up_scale) >
                  log(SAME_AMOUNT) / 2;
    bool in_graph = kernel->kind == TRACE_GRAPH;

    for (size_t i = 0; i < kernel->cells.count; i++)
        in_graph |= kernel->cells.items[i].in_graph;
    return (in_graph && own->timed_replays != other->timed_replays) ||
           (kernel->kind >= TRACE_COPY && !other->records_transfers) ||
           (longer &&
            (uint64_t)kernel->first_launch >= other->totals.launches / other->totals.processes);
}

/* A kernel's launches belong to the start-up, to the loop or to both, which bounds their number. */
static bool is_recounted(const struct counting *counting, double before, double after)
{
    const struct digest *digest = counting->digest;
    double margin = SAME_AMOUNT * exp(COUNT_DEVIATIONS / sqrt(greater(before, after)));

    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        if (digest[side].totals.lost || digest[side].damaged)
            return false;
    return digest[BEFORE].timed_replays == digest[AFTER].timed_replays &&
           (after > before * greater(counting->scale, counting->start_up_scale) * margin ||
            after < before * lesser(counting->scale, counting->start_up_scale) / margin);
}

static void add_cell(struct usage *usage, int at, const struct cell *cell, double factor)
{
    if (!cell || cell->timed == 0)
        return;
    usage->launches[at] = (double)cell->launches * factor;
    usage->pageable[at] = usage->launches[at] * cell->conditions.reading[READING_PAGEABLE];
    usage->pinned[at] = usage->launches[at] * cell->conditions.reading[READING_PINNED];
    usage->legacy[at] = usage->launches[at] * cell->conditions.reading[READING_LEGACY_STREAM];
    usage->size = shape_size(&cell->conditions.shape);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        usage->ns[at][metric] =
            (metric == METRIC_DURATION ? cell->total_ns : cell->idle_ns[metric]) / cell->timed *
            usage->launches[at];
    usage->hidden_ns[at] =
        usage->ns[at][METRIC_DURATION] * greater(cell->conditions.reading[READING_OVERLAP], 0);
}

/* Either may be NULL. A kernel that is launched more often has other jobs too, so its shapes are
 * not paired. */
static void add_kernel(struct counting *counting, const struct digest_kernel *before,
                       const struct digest_kernel *after)
{
    const struct digest_kernel *kernel[] = {before, after}, *either = after ? after : before;
    double launches[] = {before ? (double)before->launches : 0,
                         after ? (double)after->launches : 0};
    double most = greater(launches[BEFORE] * counting->start_up_scale, launches[AFTER]);
    bool recounted = !before || !after || is_recounted(counting, launches[BEFORE], launches[AFTER]);
    bool of_start_up = launches[BEFORE] * counting->start_up_scale == launches[AFTER];
    double scale = recounted || (counting->exact && !of_start_up)
                       ? counting->scale
                       : launches[AFTER] / launches[BEFORE];
    double factor[] = {scale / counting->iterations, 1 / counting->iterations};

    if (most < LEAST_IN_LOOP &&
        (counting->iterations >= LEAST_IN_LOOP || either->kind >= TRACE_COPY))
        return;
    if ((before && before->total_ns == 0) || (after && after->total_ns == 0))
        return;
    counting->usages.recounted[either->kind >= TRACE_COPY] |= recounted;
    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        for (size_t i = 0; kernel[side] && i < kernel[side]->cells.count; i++) {
            const struct cell *cell = &kernel[side]->cells.items[i];
            const struct cell *other =
                !recounted ? digest_cell(&counting->digest[!side], kernel[!side], cell->key) : NULL;
            struct usage usage = {.name = either->key, .shape = cell->key, .kind = either->kind};

            add_cell(&usage, side == counting->slow, cell, factor[side]);
            add_cell(&usage, side != counting->slow, other, factor[!side]);
            if (side == BEFORE || !other)
                *LIST_ADD(&counting->usages.list) = usage;
        }
}

struct usages usages_of(const struct digest digest[SIDE_COUNT], double iterations, double scale,
                        enum side slow, bool exact)
{
    double start_up_scale =
        (double)digest[AFTER].totals.processes / (double)digest[BEFORE].totals.processes;
    struct counting counting = {digest, iterations, scale, start_up_scale, slow, exact, {{0}, {0}}};

    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < digest[side].kernels.count; i++) {
            const struct digest_kernel *kernel = &digest[side].kernels.items[i];
            const struct digest_kernel *other = digest_kernel(&digest[!side], kernel->key);

            if (other ? side == BEFORE : !is_no_news(&counting, kernel, side))
                add_kernel(&counting, side == BEFORE ? kernel : NULL,
                           side == BEFORE ? other : kernel);
        }
    return counting.usages;
}
