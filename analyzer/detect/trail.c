#include "analyzer/detect/trail.h"

#include "analyzer/series/stats.h"

#include <math.h>
#include <stdlib.h>

double trail_ns(double value)
{
    return exp(value) - 1;
}

double trail_least(double level)
{
    return log1p(greater(LEAST_CHANGE, LEAST_CHANGE_NS / exp(level)));
}

/* The greatest common divisor of the durations, if that looks like a timer's tick and not like the
 * distance between two exact levels. */
static double find_tick(const struct trail *trail)
{
    uint64_t tick = 0, least = UINT64_MAX;
    for (size_t i = 0; i < trail->count && tick != 1; i += trail->count / 256 + 1) {
        uint64_t ns = (uint64_t)trail->points[i]->ns[METRIC_DURATION];
        least = MIN_OF(least, ns);
        while (ns) {
            uint64_t rest = tick % ns;
            tick = ns;
            ns = rest;
        }
    }
    if (tick <= 2048 || 4 * tick <= least)
        return (double)tick;
    uint64_t unit = 1;
    while (tick % (unit * 1000) == 0 && unit < 1000000)
        unit *= 1000;
    return (double)unit;
}

bool trail_init(struct trail *trail, const struct track *track, bool fresh, size_t peers)
{
    if (track->count < LEAST_VALUES)
        return false;
    *trail = (struct trail){
        .track = track,
        .points = xreallocarray(NULL, track->count, sizeof(const struct point *)),
        .launches_each = track->series->stride * track->series->scale,
        .fresh = fresh,
        .peers = peers,
    };
    size_t count = 0;
    for (size_t i = 0; i < track->count; i++) {
        trail->points[count] = track->points[i];
        count += track->points[i]->sampled;
    }
    if (count < LEAST_VALUES) {
        free(trail->points);
        return false;
    }
    trail->count = count;
    trail->values = xreallocarray(NULL, 3 * count, sizeof *trail->values);
    trail->levels = trail->values + count;
    trail->residuals = trail->levels + count;
    for (size_t i = 0; i < count; i++)
        trail->values[i] = logf(trail->points[i]->ns[METRIC_DURATION] + 1);

    double level = stats_sample_quantile(trail->values, count, 0.5);
    trail->tick_ns = find_tick(trail);
    /* One long run of a single value has no tick to show, so the grain has a limit. */
    double grain = lesser(trail->tick_ns / exp(level), 0.01);
    trail->shifts =
        shifts_find(trail->values, count, (struct shift_rules){trail_least(level), grain, peers});
    shifts_trace(&trail->shifts, trail->levels, count);
    for (size_t i = 0; i < count; i++)
        trail->residuals[i] = trail->values[i] - trail->levels[i];
    return true;
}

void trail_free(struct trail *trail)
{
    free(trail->points);
    free(trail->values);
    free(trail->shifts.list.items);
}

struct symptom *trail_symptom(const struct trail *trail, struct symptoms *symptoms,
                              enum finding_kind kind, size_t at, size_t until, size_t doubt)
{
    const struct point **points = trail->points;
    struct symptom *symptom = symptoms_add(symptoms, kind, METRIC_DURATION, trail->track->series);
    symptom->place = trail->track->place;
    symptom->from_start = at == 0;
    symptom->at = moment_of(at ? points[at] : trail->track->points[0], METRIC_DURATION);
    if (until < trail->count)
        symptom->until = moment_of(points[until], METRIC_DURATION);
    symptom->earliest_ns = points[at - MIN_OF(doubt, at)]->start_ns;
    symptom->latest_ns = points[MIN_OF(at + doubt, trail->count - 1)]->start_ns;
    return symptom;
}

/* How many slow launches come in a row, if clearly more than chance would make. */
static double run_length(const struct trail *trail, struct span span, double high, double rate)
{
    double pairs = 0, stays = 0;
    for (size_t i = span.from; i + 1 < span.until; i++) {
        uint32_t apart = trail->points[i + 1]->ordinal - trail->points[i]->ordinal;
        /* In a thinned series only some neighbours are neighbours in the run. */
        if (trail->residuals[i] > high && (apart == 1 || trail->launches_each == 1)) {
            pairs++;
            stays += trail->residuals[i + 1] > high;
        }
    }
    double chance = pairs * rate;
    bool clear = stays > chance + 3 * sqrt(chance + 1) && stays > (pairs + chance) / 2 - pairs / 6;
    return clear ? (pairs + 1) / (pairs - stays + 1) : 0;
}

void trail_contrast(const struct trail *trail, struct symptom *symptom, struct span span,
                    double low, double high)
{
    size_t count = span.until - span.from, usual = 0, slow = 0;
    const struct point **sorted = xreallocarray(NULL, 2 * count, sizeof(const struct point *));
    for (size_t i = span.from; i < span.until; i++) {
        if (trail->residuals[i] > high)
            sorted[count + slow++] = trail->points[i];
        else if (trail->residuals[i] <= low)
            sorted[usual++] = trail->points[i];
    }
    selection_add(&symptom->usual, sorted, usual);
    selection_add(&symptom->slow, sorted + count, slow);
    free(sorted);
    symptom->rate = (double)slow / (double)count;
    symptom->run_length = run_length(trail, span, high, symptom->rate);
}

double trail_excess_ns(const struct trail *trail, struct span span, double base)
{
    double sum = 0;
    for (size_t i = span.from; i < span.until; i++)
        if (trail->residuals[i] > base)
            sum += trail->points[i]->ns[METRIC_DURATION] - trail_ns(trail->levels[i] + base);
    return sum * trail->launches_each;
}
