#include "analyzer/model/loop.h"

#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PERIOD = 320, /* launches of one kernel in one pass of the loop */
    LONGEST_STRIP = 2 * SERIES_EXCERPT,
    LEAST_PASSES = 3,
    LEAST_PAIRS = 8,  /* a lag apart; for durations, also one for every this many launches */
    RANDOM_PAIRS = 4, /* for each launch */
    LANES = 4,        /* of a vector, on any processor */
};

/* A period of contexts must leave no more than this share of the differences that chance leaves. */
static const double REGULAR = 0.4;

/* If so few launches differ in context, there is one, but for start-up or the like. */
static const double ONE_CONTEXT = 0.02;

/* Launches a period apart differ clearly less than the nearest ones do. Around a step they do not.
 */
static const double BELOW_NEAREST = 0.9;

/* A multiple of the period does as well as the period, give or take this factor and this little. */
static const double AS_GOOD = 1.3, AS_GOOD_SLACK = 0.002;

/* The launches laid out by ordinal, with holes where a budget or another place left some out. */
struct strip {
    size_t length, rows, launches;
    float values[LONGEST_STRIP + LANES], present[LONGEST_STRIP + LANES];
    uint16_t starts[LONGEST_STRIP / LANES]; /* of the rows of LANES that hold a launch */
};

/* The first beat of the strip that holds most, which under a budget is one with a burst. */
static size_t fullest_start(const struct beat *beats, size_t count)
{
    size_t best = 0, most = 0;

    for (size_t first = 0, end = 0; end < count; first++) {
        while (end < count && (uint32_t)(beats[end].ordinal - beats[first].ordinal) < LONGEST_STRIP)
            end++;
        best = end - first > most ? first : best;
        most = MAX_OF(most, end - first);
    }
    return best;
}

static void lay_out(struct strip *strip, const struct beat *beats, size_t count, bool contexts)
{
    strip->length = strip->rows = strip->launches = 0;
    for (size_t first = fullest_start(beats, count), i = first; i < count; i++) {
        size_t at = (uint32_t)(beats[i].ordinal - beats[first].ordinal);
        if (at >= LONGEST_STRIP)
            continue;
        strip->launches++;
        if (strip->rows == 0 || at >= (size_t)strip->starts[strip->rows - 1] + LANES)
            strip->starts[strip->rows++] = (uint16_t)at;
        for (; strip->length <= at; strip->length++)
            strip->values[strip->length] = strip->present[strip->length] = 0;
        strip->values[at] = contexts ? (float)beats[i].context : logf(beats[i].duration_ns + 1);
        strip->present[at] = 1;
    }
    for (size_t i = strip->length; i < strip->length + LANES; i++)
        strip->values[i] = strip->present[i] = 0;
}

/* A slope would hide a cycle, since it sets values a period apart. */
static double take_out_slope(struct strip *strip)
{
    double count = 0, sum_x = 0, sum_xx = 0, sum_y = 0, sum_xy = 0;
    for (size_t i = 0; i < strip->length; i++) {
        double x = strip->present[i] * (double)i;
        count += strip->present[i];
        sum_x += x;
        sum_xx += x * x;
        sum_y += strip->values[i];
        sum_xy += x * strip->values[i];
    }
    float slope = (float)((count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x * sum_x + 1));
    for (size_t i = 0; i < strip->length; i++)
        strip->values[i] -= slope * (float)i;
    return slope;
}

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t masks __attribute__((vector_size(sizeof(floats))));

static floats floats_at(const float *at)
{
    floats loaded;

    memcpy(&loaded, at, sizeof loaded);
    return loaded;
}

/* The mean distance between values `lag` apart, or NAN. Contexts that differ are at distance 1. */
static double distance_at(const struct strip *strip, size_t lag, size_t least_pairs)
{
    const floats most = (floats){0} + LOOP_MOST_DISTANCE;
    floats sums = {0}, pairs = {0};
    float sum = 0, count = 0;
    for (size_t row = 0; row < strip->rows && strip->starts[row] + lag < strip->length; row++) {
        const float *values = strip->values + strip->starts[row];
        const float *present = strip->present + strip->starts[row];
        masks distance = (masks)(floats_at(values + lag) - floats_at(values)) & INT32_MAX;
        masks is_near = (floats)distance < most;
        floats both = floats_at(present + lag) * floats_at(present);

        sums += both * (floats)((distance & is_near) | ((masks)most & ~is_near));
        pairs += both;
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        sum += sums[lane];
        count += pairs[lane];
    }
    return count >= (float)least_pairs ? sum / count : NAN;
}

static size_t longest_period(const struct strip *strip)
{
    return MIN_OF(strip->length / LEAST_PASSES, LONGEST_PERIOD);
}

bool loop_contexts_are_regular(const struct beat *beats, size_t count)
{
    /* How often two launches taken at random differ in context. */
    double differing = 0;
    for (size_t i = 0; i < RANDOM_PAIRS * count; i++)
        differing += beats[i % count].context != beats[stats_scatter(i) % count].context;
    differing /= RANDOM_PAIRS * (double)count;

    struct strip strip;
    lay_out(&strip, beats, count, true);
    for (size_t lag = 1; lag <= longest_period(&strip); lag++)
        if (distance_at(&strip, lag, LEAST_PAIRS) <= REGULAR * differing)
            return true;
    return differing < ONE_CONTEXT;
}

struct cycle loop_find_cycle(const struct beat *beats, size_t count)
{
    struct strip strip;
    double distances[LONGEST_PERIOD + 1], sum = 0, lags = 0, nearest = 0, best = INFINITY;
    lay_out(&strip, beats, count, false);
    double slope = take_out_slope(&strip);
    size_t longest = longest_period(&strip);

    /* A period is a dip below the shorter lags. Noise that is merely correlated has none. */
    for (size_t lag = 1; lag <= longest; lag++) {
        double distance =
            distance_at(&strip, lag, MAX_OF(strip.launches / LEAST_PAIRS, LEAST_PAIRS));
        bool dips = distance < BELOW_NEAREST * nearest && distance < LOOP_ALIKE * sum / lags;
        distances[lag] = dips ? distance : INFINITY;
        best = lesser(best, distances[lag]);
        if (!isnan(distance)) {
            nearest = lags > 0 ? nearest : distance;
            sum += distance;
            lags++;
        }
    }
    /* Where levels change smoothly, lags just short of the period do nearly as well. */
    for (size_t lag = 2; isfinite(best) && lag <= longest; lag++)
        if (distances[lag] <= AS_GOOD * best + AS_GOOD_SLACK &&
            (lag == longest || distances[lag] <= distances[lag + 1]))
            return (struct cycle){lag, distances[lag] + fabs(slope) * (double)lag};
    return (struct cycle){0};
}
