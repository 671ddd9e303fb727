#include "analyzer/detect/slopes.h"

#include "analyzer/model/stats.h"

#include <math.h>

enum {
    GRID = 96,         /* places at which lines may meet, before they are moved to the best block */
    SHORTEST_LINE = 3, /* blocks; two would fit anything */
    MOST_LINES = 32,
};

/* How much more of the sum of squares, in variances of the noise, a slope must explain than a step,
 * a step than a slope, and a further line than none. Measured on the noises of `make rates`. */
static const double SLOPE_EVIDENCE = 4, STEP_EVIDENCE = 6, LINE_EVIDENCE = 24;

/* A further line must also explain this share of all the movement, or a curve would have many. */
static const double LEAST_BEND = 0.01;

/* A line is flat if a line beside it rises this many times as much, or if it rises less than that
 * one and by under this many standard deviations. */
static const double FLATTER = 10, FLAT_SIGMAS = 4;

/* A series wanders, and does not just scatter, if this many lines, each worth the first share of
 * its movement, leave no more than the second. */
static const double MAIN_LINES = 4, MAIN_BEND = 0.05, MAIN_LEFT = 0.2;

/* Each line starts at the block where the one before it ends. */
struct lines {
    struct ramp list[MOST_LINES];
    size_t count;
    double price; /* the sum of squares that each further line had to explain */
};

/* The sum of squares that a line accounts for, counted from zero. */
static double explained(const struct blocks *blocks, size_t from, size_t until)
{
    double mean = blocks_mean(blocks, from, until);
    return mean * mean * (double)(until - from) + blocks_fit(blocks, from, until, from, until).gain;
}

/* By dynamic programming. Sets the places where lines end, from the last, and counts them. */
static size_t choose_ends(const struct blocks *blocks, size_t first, size_t end, double price,
                          size_t *ends)
{
    size_t steps = MIN_OF(end - first, GRID), places[GRID + 1], previous[GRID + 1] = {0}, count = 0;
    size_t shortest = MAX_OF(MIN_OF(SHORTEST_LINE, end - first), (end - first) / MOST_LINES + 1);
    double best[GRID + 1] = {0};
    for (size_t i = 0; i <= steps; i++) {
        places[i] = first + (end - first) * i / steps;
        best[i] = i ? -INFINITY : 0;
        for (size_t j = 0; j < i && places[i] - places[j] >= shortest; j++) {
            double worth = best[j] + explained(blocks, places[j], places[i]) - price;
            if (worth > best[i]) {
                best[i] = worth;
                previous[i] = j;
            }
        }
    }
    for (size_t i = steps; i > 0; i = previous[i])
        ends[count++] = places[i];
    return count;
}

static size_t best_joint(const struct blocks *blocks, size_t first, size_t end)
{
    size_t joint = first + SHORTEST_LINE;
    double best = -INFINITY;
    for (size_t at = joint; at + SHORTEST_LINE <= end; at++) {
        double worth = explained(blocks, first, at) + explained(blocks, at, end);
        if (worth > best) {
            best = worth;
            joint = at;
        }
    }
    return joint;
}

static struct lines fit_lines(const struct blocks *blocks, size_t first, size_t end, double price)
{
    size_t ends[MOST_LINES] = {0};
    struct lines lines = {.count = choose_ends(blocks, first, end, price, ends), .price = price};
    for (size_t i = 0, from = first; i < lines.count; from = lines.list[i++].until) {
        size_t later = lines.count - 1 - i;
        size_t until = later ? best_joint(blocks, from, ends[later - 1]) : end;
        lines.list[i] = blocks_fit(blocks, from, until, from, until);
    }
    return lines;
}

static void add_shift(struct shifts *shifts, size_t from, size_t until)
{
    size_t free_from = shifts->list.count ? shifts->list.items[shifts->list.count - 1].until : 0;
    *LIST_ADD(&shifts->list) =
        (struct shift){.from = MAX_OF(from, free_from), .until = MAX_OF(until, free_from)};
}

/* At the value where it turns, within two blocks of `at`. */
static void add_step(struct shifts *shifts, const struct blocks *blocks, size_t at, double before,
                     double after)
{
    size_t reach = blocks->value_count > blocks->count ? 2 : 0;
    size_t from = blocks_start(blocks, at - MIN_OF(reach, at - 1));
    size_t until = blocks_start(blocks, at + MIN_OF(reach, blocks->count - at - 1));
    size_t turn = from + find_turn(blocks->values + from, until - from, before, after);
    add_shift(shifts, turn, turn);
}

static double rise_of(const struct ramp *line)
{
    return fabs(line->after - line->before);
}

static bool is_flat(const struct blocks *blocks, const struct lines *lines, size_t index)
{
    const struct ramp *line = &lines->list[index];
    size_t middle = (line->from + line->until) / 2;
    double beside = 0, rise = rise_of(line);
    for (size_t i = index - (index > 0); i <= index + 1 && i < lines->count; i++)
        beside = greater(beside, rise_of(&lines->list[i]));
    return rise < beside && middle > line->from &&
           (FLATTER * rise < beside ||
            rise < FLAT_SIGMAS * blocks_deviation(blocks, line->from, middle, line->until));
}

/* Whether the jump from the line before is worth the price of a line: what two lines of that length
 * lose if they are made to meet. One that exceeds their own rises cannot be left to those. */
static bool begins_with_step(const struct ramp *line, double price)
{
    double jump = fabs(line->before - line[-1].after);
    double side = (double)MIN_OF(line->until - line->from, line->from - line[-1].from);
    return jump * jump * side / 8 > price || jump > rise_of(&line[-1]) + rise_of(line);
}

/* Adds the lines that slope, and the steps between lines. */
static void add_lines(struct shifts *shifts, const struct blocks *blocks, const struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        const struct ramp *line = &lines->list[i];
        if (i && begins_with_step(line, lines->price))
            add_step(shifts, blocks, line->from, line[-1].after, line->before);
        if (!is_flat(blocks, lines, i))
            add_shift(shifts, blocks_start(blocks, line->from), blocks_start(blocks, line->until));
    }
}

/* What noise adds to a sum of squares, for features that are some blocks wide. */
static double noise_power(const struct blocks *blocks, size_t width)
{
    return blocks->variances[width] * (double)width;
}

static void add_slopes(struct shifts *shifts, const struct blocks *blocks, size_t first, size_t end)
{
    double price = greater(LINE_EVIDENCE * noise_power(blocks, (end - first) / MOST_LINES + 1),
                           LEAST_BEND * blocks_squares(blocks, first, end));
    struct lines lines = fit_lines(blocks, first, end, price);
    add_lines(shifts, blocks, &lines);
}

static void add_wander(struct shifts *shifts, const struct blocks *blocks, double far)
{
    double squares = blocks_squares(blocks, 0, blocks->count);
    double low = INFINITY, high = -INFINITY, left = 0;
    struct lines lines = fit_lines(blocks, 0, blocks->count, MAIN_BEND * squares);
    for (const struct ramp *line = lines.list; line < lines.list + lines.count; line++) {
        low = lesser(low, lesser(line->before, line->after));
        high = greater(high, greater(line->before, line->after));
        left += blocks_squares(blocks, line->from, line->until) - line->gain;
    }
    if (high - low >= far && (double)lines.count <= MAIN_LINES && left <= MAIN_LEFT * squares)
        add_lines(shifts, blocks, &lines);
}

enum form {
    FORM_UNCLEAR,
    FORM_STEP,
    FORM_SLOPE
};

/* Sets a step at a cut against a slope over two thirds of its shorter side, or over both sides. */
static enum form form_of(const struct blocks *blocks, size_t first, size_t at, size_t end)
{
    size_t shorter = MIN_OF(at - first, end - at), reach = (2 * shorter + 2) / 3;
    double step = blocks_fit(blocks, first, end, at, at).gain;
    double power = noise_power(blocks, (shorter + 3) / 4);
    double slope = blocks_fit(blocks, first, end, at - reach, at + reach).gain;
    double line = blocks_fit(blocks, first, end, first, end).gain;
    if (shorter >= LEAST_STRETCH && greater(slope, line) - step > SLOPE_EVIDENCE * power)
        return FORM_SLOPE;
    return step - slope > STEP_EVIDENCE * power ? FORM_STEP : FORM_UNCLEAR;
}

void slopes_and_steps(struct shifts *shifts, const struct blocks *blocks,
                      const struct segmentation *cuts, double far)
{
    const size_t *at = cuts->at;
    enum form forms[MOST_CUTS + 1];
    double means[MOST_CUTS + 1]; /* after each cut */
    if (cuts->count == 0 && blocks->range >= far)
        add_wander(shifts, blocks, far);
    for (size_t i = 0; i <= cuts->count; i++) {
        means[i] = blocks_mean(blocks, at[i], at[i + 1]);
        forms[i] = i ? form_of(blocks, at[i - 1], at[i], at[i + 1]) : FORM_STEP;
    }
    /* The cuts between two clear steps are a slope if one of them is, or if all go one way. */
    for (size_t i = 1, last; i <= cuts->count; i = last + 1) {
        bool sloped = forms[i] == FORM_SLOPE, one_way = true;
        for (last = i; forms[i] != FORM_STEP && last < cuts->count && forms[last + 1] != FORM_STEP;
             last++) {
            sloped |= forms[last + 1] == FORM_SLOPE;
            one_way &= (means[last] > means[last - 1]) == (means[last + 1] > means[last]);
        }
        if (sloped || (one_way && last > i))
            add_slopes(shifts, blocks, at[i - 1], at[last + 1]);
        else
            for (size_t j = i; j <= last; j++)
                add_step(shifts, blocks, at[j], means[j - 1], means[j]);
    }
}
