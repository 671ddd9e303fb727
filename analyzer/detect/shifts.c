/* Three stages: cut the series wherever two adjacent stretches differ beyond the noise at their
 * lengths; join the cuts that are parts of one slope; drop those that the medians do not bear out.
 */
#include "analyzer/detect/shifts.h"

#include "analyzer/detect/blocks.h"
#include "analyzer/series/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_STRETCH = 5, /* values; anything shorter is a run of outliers */
    LONGEST_REST = 64, /* values, within one shift */
    MOST_CUTS = 64,
    /* More shifts than this are not events but the way that the series behaves: sooner if they go
     * back and forth between the same levels. */
    MOST_SHIFTS = 24,
    MOST_SWINGS = 11,
};

/* How much more of the sum of squares, in variances, one fit must explain to beat another. */
static const double SLOPE_EVIDENCE = 12, EDGE_EVIDENCE = 6;

enum form {
    FORM_UNCLEAR,
    FORM_EDGE,
    FORM_SLOPE
};

struct cut {
    size_t at; /* block */
    bool rises;
    enum form form;
};

struct search {
    struct blocks blocks;
    double least;
    double sigmas;
    size_t margin; /* blocks */
    struct cut cuts[MOST_CUTS];
    size_t cut_count;
};

/* The threshold, in standard deviations. Measured on the noises of `make rates`; short
 * series need more, since their noise is known less well. */
static double sigmas_needed(size_t blocks, size_t peers)
{
    return 4.5 + 0.2 * log((double)peers) + 8 / sqrt((double)blocks);
}

/* Tries windows of every size, so that a short episode is not drowned by a long series. */
static size_t strongest_cut(const struct search *search, size_t first, size_t end)
{
    const struct blocks *blocks = &search->blocks;
    double best_sigmas = search->sigmas;
    size_t best = 0;
    for (size_t width = end - first; width >= 2 * search->margin; width = width * 5 / 8) {
        for (size_t from = first;; from = MIN_OF(from + (width + 1) / 2, end - width)) {
            size_t until = from + width, at = blocks_best_step(blocks, from, until, search->margin);
            double size = fabs(blocks_mean(blocks, at, until) - blocks_mean(blocks, from, at));
            /* The halves of an even slope differ by half of its rise. */
            if (size >= 0.4 * search->least &&
                size > best_sigmas * blocks_deviation(blocks, from, at, until)) {
                best_sigmas = size / blocks_deviation(blocks, from, at, until);
                best = at;
            }
            if (until == end)
                break;
        }
    }
    return best;
}

/* Makes at most `allowed` cuts, of which each side may use its share. */
static void cut_up(struct search *search, size_t first, size_t end, size_t allowed)
{
    size_t at = allowed ? strongest_cut(search, first, end) : 0, made = search->cut_count;
    if (at == 0)
        return;
    size_t rest = allowed - 1, share = rest * (at - first) / (end - first);
    cut_up(search, first, at, (share + (rest + 1) / 2) / 2);
    search->cuts[search->cut_count++] = (struct cut){.at = at};
    cut_up(search, at, end, allowed - (search->cut_count - made));
}

static size_t block_before(const struct search *search, size_t cut)
{
    return cut ? search->cuts[cut - 1].at : 0;
}

static size_t block_after(const struct search *search, size_t cut)
{
    return cut + 1 < search->cut_count ? search->cuts[cut + 1].at : search->blocks.count;
}

static void classify(struct search *search, size_t index)
{
    const struct blocks *blocks = &search->blocks;
    struct cut *cut = &search->cuts[index];
    size_t first = block_before(search, index), end = block_after(search, index);
    size_t shorter = MIN_OF(cut->at - first, end - cut->at), half = (2 * shorter + 2) / 3;
    struct ramp edge = blocks_fit(blocks, first, end, cut->at, cut->at);
    struct ramp wide = blocks_fit(blocks, first, end, cut->at - half, cut->at + half);
    struct ramp best = blocks_best_ramp(blocks, first, end);
    size_t scale = (shorter + 3) / 4;
    double variance = blocks->variances[scale] * (double)scale;

    cut->rises = edge.after > edge.before;
    if (best.gain - edge.gain > SLOPE_EVIDENCE * variance && best.until - best.from >= half)
        cut->form = FORM_SLOPE;
    else if (edge.gain - wide.gain > EDGE_EVIDENCE * variance)
        cut->form = FORM_EDGE;
    else if (best.gain - edge.gain > SLOPE_EVIDENCE / 3 * variance &&
             best.until - best.from >= shorter)
        cut->form = FORM_SLOPE;
}

static struct shift step_at(const struct search *search, size_t first, size_t at, size_t end)
{
    const struct blocks *blocks = &search->blocks;
    double before = blocks_mean(blocks, first, at), after = blocks_mean(blocks, at, end);
    size_t reach = blocks->value_count > blocks->count ? 2 : 0;
    size_t from = blocks_start(blocks, at - MIN_OF(reach, at - first - 1));
    size_t until = blocks_start(blocks, at + MIN_OF(reach, end - at - 1));
    size_t turn = from + find_turn(blocks->values + from, until - from, before, after);
    return (struct shift){.from = turn, .until = turn, .before = before, .after = after};
}

/* Whether the blocks beside a ramp go its way too, only more gently. */
static bool slopes_too(const struct blocks *blocks, size_t first, size_t end, struct ramp ramp)
{
    size_t middle = (first + end) / 2;
    if (end - first < 4)
        return false;
    double rise = blocks_mean(blocks, middle, end) - blocks_mean(blocks, first, middle);
    double steepness = rise / (double)(middle - first) /
                       ((ramp.after - ramp.before) / (double)(ramp.until - ramp.from + 1));
    return steepness > 0.12 && fabs(rise) > 2 * blocks_deviation(blocks, first, middle, end);
}

/* Where a straight line through a few blocks begins or ends. */
static double end_level(const struct blocks *blocks, size_t first, size_t end, bool last)
{
    struct ramp line = blocks_fit(blocks, first, end, first, end);
    return last ? line.after : line.before;
}

static struct shift slope_within(const struct search *search, size_t first, size_t end)
{
    const struct blocks *blocks = &search->blocks;
    struct ramp ramp = blocks_best_ramp(blocks, first, end);
    /* Noise, or a gentle curve, puts a knee near an end where there is none. */
    size_t near = (ramp.until - ramp.from) / 8;
    if (ramp.from - first <= near || slopes_too(blocks, first, ramp.from, ramp)) {
        ramp.from = first;
        ramp.before = end_level(blocks, first, first + near + 2, false);
    }
    if (end - ramp.until <= near || slopes_too(blocks, ramp.until, end, ramp)) {
        ramp.until = end;
        ramp.after = end_level(blocks, end - near - 2, end, true);
    }
    return (struct shift){.from = blocks_start(blocks, ramp.from),
                          .until = blocks_start(blocks, ramp.until),
                          .before = ramp.before,
                          .after = ramp.after};
}

/* Each edge is a step. The other cuts, where several in a row go one way, are one slope. */
static void join_cuts(struct search *search, struct shifts *shifts)
{
    const struct cut *cuts = search->cuts;
    for (size_t i = 0; i < search->cut_count; i++)
        search->cuts[i].at = blocks_best_step(&search->blocks, block_before(search, i),
                                              block_after(search, i), search->margin);
    for (size_t i = 0; i < search->cut_count; i++)
        classify(search, i);

    for (size_t i = 0, last; i < search->cut_count; i = last + 1) {
        for (last = i; cuts[i].form != FORM_EDGE && last + 1 < search->cut_count &&
                       cuts[last + 1].form != FORM_EDGE && cuts[last + 1].rises == cuts[i].rises;)
            last++;
        size_t first = block_before(search, i), end = block_after(search, last);
        struct shift shift = last == i && cuts[i].form != FORM_SLOPE
                                 ? step_at(search, first, cuts[i].at, end)
                                 : slope_within(search, first, end);
        if (shifts->list.count) {
            struct shift *previous = &shifts->list.items[shifts->list.count - 1];
            previous->until = MAX_OF(MIN_OF(previous->until, shift.from), previous->from);
            shift.from = MAX_OF(shift.from, previous->until);
            shift.until = MAX_OF(shift.until, shift.from);
        }
        *LIST_ADD(&shifts->list) = shift;
    }
}

/* The values that rest on the level before shift `index`; for the count, on the last level. */
static void plateau(const struct shifts *shifts, size_t index, size_t count, size_t *from,
                    size_t *until)
{
    *from = index ? shifts->list.items[index - 1].until : 0;
    *until = index < shifts->list.count ? shifts->list.items[index].from : count;
}

static void set_levels(struct shifts *shifts, const struct blocks *blocks)
{
    struct shift *list = shifts->list.items;
    for (size_t i = 0; i <= shifts->list.count; i++) {
        size_t from, until;
        plateau(shifts, i, blocks->value_count, &from, &until);
        double level;
        if (until - from >= LEAST_STRETCH)
            level = stats_sample_quantile(blocks->values + from, until - from, 0.5);
        else if (i > 0 && (i == shifts->list.count || list[i - 1].until > list[i - 1].from))
            level = list[i - 1].after;
        else
            level = list[i].before;
        if (i == 0)
            shifts->level = level;
        else
            list[i - 1].after = level;
        if (i < shifts->list.count)
            list[i].before = level;
    }
}

/* How many times the mean of `width` values goes most of the way from one level to another. */
static size_t count_visits(const float *values, size_t from, size_t until, size_t width,
                           double level, double other)
{
    size_t visits = 0;
    bool away = true; /* a visit that adjoins the shift is part of it */
    double sum = 0;
    for (size_t i = from; i < until; i++) {
        sum += values[i] - (i >= from + width ? values[i - width] : 0);
        if (i + 1 < from + width)
            continue;
        double way = (sum / (double)width - level) / (other - level);
        visits += away == false && way > 0.8;
        away = way > 0.8 || (away && way > 0.3);
    }
    return visits - (away && visits > 0);
}

/* A shift's size; 0 if the series makes the same move again and again on either side of it. */
static double merit(const struct shifts *shifts, size_t index, const struct blocks *blocks)
{
    const struct shift *shift = &shifts->list.items[index];
    size_t first, from, until, end;
    plateau(shifts, index, blocks->value_count, &first, &from);
    plateau(shifts, index + 1, blocks->value_count, &until, &end);
    double size = fabs(shift->after - shift->before);
    size_t width = MAX_OF(MIN_OF(shift->until - first, end - shift->from) / 4, LEAST_STRETCH);
    if (size == 0 ||
        count_visits(blocks->values, first, from, width, shift->before, shift->after) +
                count_visits(blocks->values, until, end, width, shift->after, shift->before) >=
            3)
        return 0;
    return size;
}

static void remove_shift(struct shifts *shifts, size_t index)
{
    struct shift *list = shifts->list.items;
    memmove(list + index, list + index + 1, (--shifts->list.count - index) * sizeof *list);
}

static bool is_edge(const struct shift *shift, const struct shift *slope)
{
    return shift->until == shift->from &&
           fabs(shift->after - shift->before) > fabs(slope->after - slope->before) / 4;
}

/* Shifts that go one way with hardly a rest between them are one. */
static void consolidate(struct shifts *shifts, size_t count)
{
    struct shift *list = shifts->list.items;
    for (size_t i = shifts->list.count; i-- > 1;) {
        size_t rest = list[i].from - list[i - 1].until;
        bool one_way = (list[i].after > list[i].before) == (list[i - 1].after > list[i - 1].before);
        bool slopes = shift_is_gradual(&list[i - 1], count) && list[i].until > list[i].from;
        size_t longest =
            slopes ? (list[i].until - list[i - 1].from) / 4 : MIN_OF(count / 50, LONGEST_REST);
        /* A step on top of a drift is an event of its own. */
        bool apart = (shift_is_gradual(&list[i - 1], count) && is_edge(&list[i], &list[i - 1])) ||
                     (shift_is_gradual(&list[i], count) && is_edge(&list[i - 1], &list[i]));
        if (one_way && !apart && rest < MAX_OF(longest, LEAST_STRETCH)) {
            list[i - 1].until = list[i].until;
            list[i - 1].after = list[i].after;
            remove_shift(shifts, i);
        }
    }
}

static void prune(struct shifts *shifts, const struct blocks *blocks, double least)
{
    for (;;) {
        set_levels(shifts, blocks);
        struct shift *list = shifts->list.items;
        size_t weakest = SIZE_MAX;
        double weakest_size = least;
        for (size_t i = 0; i < shifts->list.count; i++) {
            double size = fabs(list[i].after - list[i].before);
            if (size < weakest_size) {
                weakest_size = size;
                weakest = i;
            }
        }
        for (size_t i = 0; weakest == SIZE_MAX && i < shifts->list.count; i++)
            if (merit(shifts, i, blocks) == 0)
                weakest = i;
        if (weakest == SIZE_MAX)
            return;
        remove_shift(shifts, weakest);
    }
}

/* The first shift, and those that undo the one before. */
static size_t count_swings(const struct shifts *shifts)
{
    const struct shift *list = shifts->list.items;
    size_t swings = 1;
    for (size_t i = 1; i < shifts->list.count; i++)
        swings +=
            fabs(list[i].after - list[i - 1].before) < fabs(list[i].after - list[i].before) / 3;
    return swings;
}

/* While there are too many shifts, only those well above their usual size count. */
static void calm(struct shifts *shifts, const struct blocks *blocks)
{
    while (shifts->list.count > MOST_SHIFTS || count_swings(shifts) > MOST_SWINGS) {
        float sizes[MOST_CUTS];
        for (size_t i = 0; i < shifts->list.count; i++)
            sizes[i] = (float)fabs(shifts->list.items[i].after - shifts->list.items[i].before);
        shifts->restless = stats_select(sizes, shifts->list.count, 0.5);
        prune(shifts, blocks, 1.5 * shifts->restless);
    }
}

static void set_doubts(struct shifts *shifts, const struct blocks *blocks)
{
    double variance = blocks->variances[1] * (double)blocks->value_count / (double)blocks->count;
    for (size_t i = 0; i < shifts->list.count; i++) {
        struct shift *shift = &shifts->list.items[i];
        double size = shift->after - shift->before;
        shift->doubt =
            3 + (size_t)lesser(40 * variance / (size * size), (double)blocks->value_count / 8) +
            (shift->until - shift->from) / 2;
    }
}

struct shifts shifts_find(const float *values, size_t count, double least, size_t peers)
{
    /* A short series cannot show how far it wanders by itself. */
    least *= 1 + (double)LEAST_VALUES / (double)count;
    struct search search;
    struct blocks *blocks = &search.blocks;
    struct shifts shifts = {.resolution = least};
    double grain = least / 30;
    blocks_init(blocks, values, count, grain);
    if (blocks->range >= 0.8 * least) {
        blocks_measure_noise(blocks, grain);
        search.least = least;
        search.sigmas = sigmas_needed(blocks->count, peers);
        search.margin = MAX_OF((LEAST_STRETCH * blocks->count + count - 1) / count, 2);
        search.cut_count = 0;
        cut_up(&search, 0, blocks->count, MOST_CUTS);
        join_cuts(&search, &shifts);
        /* Two standard deviations more, so that it is found nearly every time. */
        double deviation = blocks_deviation(blocks, 0, blocks->count / 2, blocks->count);
        shifts.resolution = greater(least, (search.sigmas + 2) * deviation);
    }
    prune(&shifts, blocks, least / 3);
    consolidate(&shifts, count);
    prune(&shifts, blocks, least);
    calm(&shifts, blocks);
    if (shifts.list.count)
        set_doubts(&shifts, blocks);
    free(blocks->values);
    return shifts;
}

void shifts_trace(const struct shifts *shifts, float *levels, size_t count)
{
    double level = shifts->level;
    size_t i = 0;
    for (size_t s = 0; s < shifts->list.count; s++) {
        const struct shift *shift = &shifts->list.items[s];
        for (; i < shift->from; i++)
            levels[i] = (float)level;
        for (; i < shift->until; i++)
            levels[i] = (float)(level + (shift->after - level) * ((double)(i - shift->from) + 0.5) /
                                            (double)(shift->until - shift->from));
        level = shift->after;
    }
    for (; i < count; i++)
        levels[i] = (float)level;
}

bool shift_is_gradual(const struct shift *shift, size_t count)
{
    return shift->until - shift->from > MAX_OF(count / 12, LEAST_STRETCH);
}

size_t find_turn(const float *values, size_t count, double before, double after)
{
    double sum = 0, least = 0;
    size_t turn = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (values[i] - (before + after) / 2) * (after - before);
        if (sum < least) {
            least = sum;
            turn = i + 1;
        }
    }
    return turn;
}
