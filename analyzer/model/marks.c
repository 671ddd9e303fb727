/* Each name that recurs regularly votes for a number of iterations. Loops nest, as layers do in a
 * step, so the outermost that has enough votes wins. */
#include "analyzer/model/marks.h"

#include "analyzer/model/iterations.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_ITERATIONS = 3,
    AMPLE_ITERATIONS = 16,
    MOST_STRIDE = 64,  /* launches of one name in an iteration, for their pattern to be seen */
    MOST_PROBES = 256, /* intervals of a name that are compared */
    LONG_INTERVAL = 4, /* an interval that is so many times longer or shorter is no iteration */
};

/* Two intervals are alike within this share, so a step that now and then logs is like the others.
 */
static const double ALIKE = 0.125;

/* The share of a name's intervals that must be like those one iteration later: for the first
 * stride that reaches it, and else for the best. */
static const double REGULAR = 0.9, MOSTLY_REGULAR = 0.7;

/* A name with no pattern still marks a loop if its intervals, p10 to p90, lie within this factor.
 */
static const double BOUNDED = 2.5;

/* The iterations of a loop that has only a few must all lie within this factor. */
static const double EVEN = 1.5;

/* Of the launches: what the loop must cover, and a mark of what the best one does. */
static const double LEAST_COVER = 0.3, LEAST_OF_BEST_COVER = 0.9;

/* The few kernels that log or validate now and then have fewer votes than this. A loop of few
 * iterations needs more, since it says little about the pace. */
static const double LEAST_VOTES = 0.1, LEAST_VOTES_FOR_FEW = 1.0 / 3;

/* Iterations whose launches agree to within this share are those of one loop. */
static const double SAME_LENGTH = 0.05;

/* Marks whose numbers of iterations agree to within this share last equally long. */
static const double SAME_COUNT = 0.002;

struct name_record {
    uint32_t count, end; /* of its places, while they are searched */
    uint32_t loop;       /* that it last voted for, or 0 */
    uint32_t per_replay; /* as a mark: its launches in one replay of a graph, or 0 */
};

struct candidate {
    int64_t order; /* the more launches an iteration has, the lower */
    int64_t iterations;
    int64_t fitting; /* those of about the usual length, less the others */
    uint32_t name, stride;
    const uint32_t *places;
    size_t count;
    double covered; /* launches */
};

struct candidates {
    LIST(struct candidate) list;
};

static double regularity(const struct candidate *candidate, size_t stride)
{
    size_t pairs = candidate->count - 1 - stride, probes = MIN_OF(pairs, MOST_PROBES), alike = 0;

    for (size_t probe = 0; probe < probes; probe++) {
        const uint32_t *place = candidate->places + stats_spread_index(probe, probes, pairs);
        double now = place[1] - place[0], later = place[stride + 1] - place[stride];

        alike += greater(now, later) * (1 - ALIKE) <= lesser(now, later);
    }
    return (double)alike / (double)probes;
}

/* Of the launches from one place to that a stride later. */
static double interval_quantile(const struct candidate *candidate, size_t stride, double share)
{
    float intervals[MOST_PROBES];
    size_t all = candidate->count - stride, probes = MIN_OF(all, MOST_PROBES);

    for (size_t probe = 0; probe < probes; probe++) {
        const uint32_t *place = candidate->places + stats_spread_index(probe, probes, all);
        intervals[probe] = (float)(place[stride] - place[0]);
    }
    return stats_select(intervals, probes, share);
}

/* How often the name is launched in an iteration, or 0 if it follows no pattern. */
static uint32_t stride_of(const struct candidate *candidate)
{
    size_t most = MIN_OF(candidate->count / LEAST_ITERATIONS, MOST_STRIDE);
    double best = MOSTLY_REGULAR;
    uint32_t best_stride = 0;

    for (uint32_t stride = 1; stride <= most; stride++) {
        double share = regularity(candidate, stride);

        if (share >= REGULAR)
            return stride;
        /* Multiples of the stride do as well, give or take chance. */
        if (share > best + (best_stride ? 1 - REGULAR : 0)) {
            best = share;
            best_stride = stride;
        }
    }
    bool bounded =
        interval_quantile(candidate, 1, 0.9) <= BOUNDED * interval_quantile(candidate, 1, 0.1);
    return best_stride ? best_stride : bounded && candidate->count >= AMPLE_ITERATIONS;
}

static void consider(struct candidates *candidates, struct candidate candidate)
{
    if (candidate.count < LEAST_ITERATIONS || (candidate.stride = stride_of(&candidate)) == 0)
        return;

    double usual = interval_quantile(&candidate, candidate.stride, 0.5);
    double longest = LONG_INTERVAL * interval_quantile(&candidate, candidate.stride, 0.9);
    candidate.iterations = 1;
    candidate.covered = usual;
    for (size_t i = candidate.stride; i < candidate.count; i += candidate.stride) {
        double interval = candidate.places[i] - candidate.places[i - candidate.stride];

        candidate.covered += interval <= longest ? interval : usual;
        candidate.iterations++;
        candidate.fitting += interval * LONG_INTERVAL < usual ? -1 : interval <= longest;
    }
    candidate.order = -llround(usual);
    /* A few bursts of launches, as when kernels are tuned, are no loop unless they are even. */
    if (candidate.iterations >= AMPLE_ITERATIONS ||
        (candidate.iterations >= LEAST_ITERATIONS &&
         interval_quantile(&candidate, candidate.stride, 1) <=
             EVEN * interval_quantile(&candidate, candidate.stride, 0)))
        *LIST_ADD(&candidates->list) = candidate;
}

/* The candidates point into `places`, which holds as many as there are turns. */
static struct candidates list_candidates(struct marks *marks, const struct turn *turns,
                                         size_t count, uint32_t *places)
{
    struct name_record *records = marks->names.items;
    struct candidates candidates = {0};
    LIST(uint32_t) names = {0};
    uint32_t *order = xreallocarray(NULL, count, sizeof *order), used = 0;

    for (size_t i = 0; i < count; i++)
        if (records[order[i] = turns[i].name].count++ == 0)
            *LIST_ADD(&names) = turns[i].name;
    for (size_t i = 0; i < names.count; i++) {
        records[names.items[i]].end = used;
        used += records[names.items[i]].count;
    }
    for (uint32_t i = 0; i < count; i++)
        places[records[order[i]].end++] = i;
    for (size_t i = 0; i < names.count; i++) {
        struct name_record *record = &records[names.items[i]];

        consider(&candidates, (struct candidate){.name = names.items[i],
                                                 .places = places + record->end - record->count,
                                                 .count = record->count});
        record->count = 0;
    }
    free(names.items);
    free(order);
    return candidates;
}

static void keep_those_throughout(struct candidates *candidates, size_t launches)
{
    double best = 0;
    size_t kept = 0;

    for (size_t i = 0; i < candidates->list.count; i++)
        best = greater(best, candidates->list.items[i].covered);
    best = lesser(best, (double)launches); /* a rare name's last iteration may reach past the end */
    for (size_t i = 0; best >= LEAST_COVER * (double)launches && i < candidates->list.count; i++)
        if (candidates->list.items[i].covered >= LEAST_OF_BEST_COVER * best)
            candidates->list.items[kept++] = candidates->list.items[i];
    candidates->list.count = kept;
}

/* Narrows the candidates, which are sorted by their order, to those of the loop that wins. A loop
 * of few iterations needs its share of all the `recurring` names: those that pause for an
 * evaluation have no other say, and it would be the epochs. */
static struct candidate *vote(struct candidate *all, size_t *count, size_t recurring)
{
    struct candidate *best = all;
    size_t most = 0, voters = *count;

    for (size_t first = 0, end = 0; first < voters; first++) {
        while (end < voters &&
               (double)all[end].order <= (1 - SAME_LENGTH) * (double)all[first].order)
            end++;

        double needed = all[first].iterations < AMPLE_ITERATIONS
                            ? LEAST_VOTES_FOR_FEW * (double)recurring
                            : LEAST_VOTES * (double)voters;
        if (end - first > most) {
            most = *count = end - first;
            best = all + first;
        }
        /* One name alone may only have come to be launched twice an iteration. */
        bool seconded = end - first > 1 || all[first].stride == 1;
        if (seconded && (double)(end - first) >= needed) {
            *count = end - first;
            return all + first;
        }
    }
    return best;
}

/* A mark that comes once an iteration cannot slip, and it must last as long as any such, since
 * kernels can be replaced. Of those, one stays while it serves, and the earliest is nearest to
 * where an iteration begins. */
static const struct candidate *choose(const struct marks *marks, const struct candidate *voters,
                                      size_t count)
{
    const struct candidate *best = voters;

    for (const struct candidate *other = voters; other < voters + count; other++)
        if (other->stride < best->stride ||
            (other->stride == best->stride && other->fitting > best->fitting))
            best = other;

    const struct candidate *chosen = best;
    for (const struct candidate *other = voters; other < voters + count; other++) {
        if (other->stride != best->stride ||
            (double)(best->fitting - other->fitting) > SAME_COUNT * (double)best->iterations)
            continue;
        if (other->name + 1 == marks->last_mark)
            return other;
        chosen = other->places[0] < chosen->places[0] ? other : chosen;
    }
    return chosen;
}

/* Whether a launch of the mark is in the same replay of a graph as its last one. */
static bool shares_replay(const struct candidate *mark, size_t index, const struct turn *turns)
{
    size_t place = mark->places[index];

    while (index > 0 && place > mark->places[index - 1] && turns[place].in_replay)
        place--;
    return index > 0 && place == mark->places[index - 1];
}

/* How often one replay usually launches the mark, if that is more than once; otherwise 0. */
static uint32_t count_per_replay(const struct candidate *mark, const struct turn *turns)
{
    uint32_t counts[MOST_PROBES], in_a_row = 1;
    size_t replays = 0, times;

    for (size_t i = 1; i < mark->count && replays < MOST_PROBES; i++) {
        bool shares = shares_replay(mark, i, turns);

        if (!shares && in_a_row > 1)
            counts[replays++] = in_a_row;
        in_a_row = shares ? in_a_row + 1 : 1;
    }
    return replays >= LEAST_ITERATIONS ? stats_mode(counts, replays, &times) : 0;
}

/* An iteration is never less than a replay, however alike its layers are. It keeps that length if
 * the program stops using the graph. */
static void add_replays(struct boundaries *boundaries, const struct candidate *mark,
                        const struct turn *turns, uint32_t per_replay)
{
    for (size_t i = 0, since = per_replay; i < mark->count; i++, since++) {
        bool begins = i + 1 < mark->count && shares_replay(mark, i + 1, turns);

        if ((begins || since >= per_replay) && !shares_replay(mark, i, turns)) {
            *LIST_ADD(&boundaries->list) = mark->places[i];
            since = 0;
        }
    }
}

/* The mark's kernel can also run in quick succession, as when it fills the program's arrays. */
static void add_strides(struct boundaries *boundaries, const struct candidate *mark)
{
    for (size_t i = 0; i < mark->count; i += mark->stride)
        if (i + mark->stride >= mark->count ||
            (int64_t)(mark->places[i + mark->stride] - mark->places[i]) * LONG_INTERVAL >=
                -mark->order)
            *LIST_ADD(&boundaries->list) = mark->places[i];
}

uint32_t marks_find(struct marks *marks, const struct turn *turns, size_t count, size_t name_count,
                    struct boundaries *boundaries)
{
    while (marks->names.count < name_count)
        *LIST_ADD(&marks->names) = (struct name_record){0};

    uint32_t *places = xreallocarray(NULL, count, sizeof *places), loop = LOOP_SLICES;
    struct candidates candidates = list_candidates(marks, turns, count, places);
    size_t recurring = 0;
    for (size_t i = 0; i < candidates.list.count; i++)
        recurring += candidates.list.items[i].covered >= LEAST_COVER * (double)count;
    keep_those_throughout(&candidates, count);
    if (candidates.list.count) {
        size_t votes = candidates.list.count;

        qsort(candidates.list.items, votes, sizeof(struct candidate), stats_by_leading_key);
        const struct candidate *voters = vote(candidates.list.items, &votes, recurring);
        const struct candidate *mark = choose(marks, voters, votes);
        struct name_record *record = &marks->names.items[mark->name];

        /* Iterations that grow from a layer to a replay are those of another loop. */
        if (!record->per_replay &&
            (record->per_replay = count_per_replay(mark, turns)) > mark->stride)
            record->loop = 0;
        loop = record->loop;
        loop = loop ? loop : FIRST_LOOP + marks->loops++;
        for (size_t i = 0; i < votes; i++)
            marks->names.items[voters[i].name].loop = loop;
        if (record->per_replay > mark->stride)
            add_replays(boundaries, mark, turns, record->per_replay);
        else
            add_strides(boundaries, mark);
        marks->last_mark = mark->name + 1;
    }
    free(candidates.list.items);
    free(places);
    return loop;
}

void marks_forget(struct marks *marks)
{
    marks->names.count = marks->last_mark = 0;
}

void marks_free(struct marks *marks)
{
    free(marks->names.items);
}
