/* Iterations that are idle far longer than their neighbours. If they are rare they are stalls; if
 * they come every few iterations, as when a data loader's workers take turns, they are the pace. */
#include "analyzer/detect/pace.h"

#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

enum {
    NEIGHBOURS = 24, /* on either side */
    LEAST_NEIGHBOURS = 4,
    /* Spikes are frequent where so many of one size lie within so many laps. */
    FREQUENT_SPIKES = 7,
    FREQUENT_SPAN = 96,
    LEAST_FILLING = 3,
};

/* The neighbours' level is just under their median, since every other one can be a spike. */
static const double LEVEL_QUANTILE = 0.45;

/* A spike is this share of an iteration, this long, and this many times as far above the level as
 * the quarter of the neighbours below the level reaches. */
static const double LEAST_SPIKE = 0.1, LEAST_SPIKE_NS = 100e3, LEAST_SPIKE_QUARTILES = 12;

/* A stall is this share of an iteration. Any host is interrupted for some hundreds of microseconds.
 */
static const double LEAST_STALL = 0.5, LEAST_STALL_NS = 500e3;

/* Spikes are of one size within this factor. */
static const double ONE_SIZE = 3;

/* Of the time: frequent spikes that cost less do not decide how iterations are grouped. */
static const double LEAST_FREQUENT_COST = 0.02;

/* How far a value lies above the laps on one side, or 0 if it is within their noise. */
static double height_above(const float *values, size_t count, double value)
{
    double level = stats_quantile(values, count, LEVEL_QUANTILE);
    double quartile = level - stats_quantile(values, count, LEVEL_QUANTILE - 0.25);

    return value - level > LEAST_SPIKE_QUARTILES * quartile ? value - level : 0;
}

/* A lap that is like those on one side of it is part of a step. */
static double spike_height_ns(const float *excesses, size_t count, size_t at)
{
    size_t before = MIN_OF(at, NEIGHBOURS), after = MIN_OF(count - at - 1, NEIGHBOURS);
    double height_ns = INFINITY;

    if (before >= LEAST_NEIGHBOURS)
        height_ns = height_above(excesses + at - before, before, excesses[at]);
    if (after >= LEAST_NEIGHBOURS && height_ns > 0)
        height_ns = lesser(height_ns, height_above(excesses + at + 1, after, excesses[at]));
    return isfinite(height_ns) ? height_ns : 0;
}

/* The time that an iteration should have taken; that of larger work is longer. */
static double expected_ns(const struct lap *lap)
{
    return greater(lap->usual_ns, round_pace_ns(lap->round) - lap->spike_ns / lap->round->count);
}

static void measure_spikes(struct pace *pace)
{
    struct lap *laps = pace->laps.items;
    size_t count = pace->laps.count;
    float *excesses = xreallocarray(NULL, count, sizeof *excesses);

    for (size_t i = 0; i < count; i++)
        excesses[i] = (float)(lap_idle_ns(pace, &laps[i]) - laps[i].usual_idle_ns);

    for (size_t i = 0; i < count; i++) {
        const struct round *round = laps[i].round;
        double least_ns = greater(LEAST_SPIKE * laps[i].usual_ns, LEAST_SPIKE_NS);

        if (excesses[i] * round->count <
            greater(least_ns, LEAST_SPIKE_QUARTILES * laps[i].noise_ns))
            continue;
        laps[i].spike_ns = (float)(spike_height_ns(excesses, count, i) * round->count);
        /* A small batch leaves the device idle without the host being any slower. */
        laps[i].spike_ns = (float)lesser(laps[i].spike_ns,
                                         (round_pace_ns(round) - laps[i].usual_ns) * round->count);
        /* Many iterations that are each a little slower are no spike. */
        if (lesser(laps[i].spike_ns, iteration_ns(round_worst(round)) - laps[i].usual_ns) <
            least_ns)
            laps[i].spike_ns = 0;
    }
    free(excesses);
}

/* The laps from one spike to the next of its size, if they are frequent there; otherwise 0. */
static size_t spacing_at(const struct pace *pace, size_t at)
{
    const struct lap *laps = pace->laps.items;
    size_t low = at, high = at, found = 1;

    for (size_t away = 1; away < FREQUENT_SPAN && found < FREQUENT_SPIKES; away++) {
        if (away <= at && laps[at - away].spike_ns * ONE_SIZE >= laps[at].spike_ns) {
            low = at - away;
            found++;
        }
        if (at + away < pace->laps.count &&
            laps[at + away].spike_ns * ONE_SIZE >= laps[at].spike_ns) {
            high = at + away;
            found++;
        }
    }
    size_t spacing = (high - low + found / 2) / MAX_OF(found - 1, 1);
    /* A short loop has no room for many, but they can still fill it. */
    bool fills = found >= LEAST_FILLING && (found + 1) * spacing >= pace->laps.count;
    return (found >= FREQUENT_SPIKES || fills) && spacing * (FREQUENT_SPIKES - 1) <= FREQUENT_SPAN
               ? spacing
               : 0;
}

bool lap_could_stall(const struct lap *lap)
{
    return lap->spike_ns >= greater(LEAST_STALL * expected_ns(lap), LEAST_STALL_NS);
}

void spikes_find(struct pace *pace)
{
    double all_ns = 0, frequent_ns = 0, spacings = 0;

    measure_spikes(pace);
    for (size_t i = 0; i < pace->laps.count; i++) {
        struct lap *lap = &pace->laps.items[i];
        size_t spacing = lap->spike_ns > 0 ? spacing_at(pace, i) : 0;

        lap->stalled = spacing == 0 && lap_could_stall(lap);
        all_ns += account_working_ns(&lap->round->account);
        frequent_ns += spacing ? lap->spike_ns : 0;
        spacings += lap->spike_ns * (double)spacing;
    }
    if (frequent_ns > LEAST_FREQUENT_COST * all_ns)
        pace->spacing = (size_t)lround(spacings / frequent_ns);
}
