#include "analyzer/detect/trail.h"

#include "analyzer/detect/tick.h"
#include "analyzer/series/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double trail_ns(double value)
{
    return exp(value) - 1;
}

double trail_least(double level)
{
    return log1p(greater(LEAST_CHANGE, LEAST_CHANGE_NS / exp(level)));
}

/* Adds the track's even sample. Ticks make medians jump and deviations vanish, so each duration
 * is spread over the tick that it stands for. */
static void add_track(struct trail *trail, const struct track *track)
{
    size_t first = trail->count;
    for (size_t i = 0; i < track->count; i++) {
        trail->points[trail->count] = track->points[i];
        trail->count += track->points[i]->sampled;
    }
    float tick_ns = (float)tick_of(trail->points + first, trail->count - first);
    for (size_t i = first; i < trail->count; i++) {
        float dither = (float)stats_scatter(i) * 0x1p-32F - 0.5F;
        float ns = trail->points[i]->ns[METRIC_DURATION] + dither * tick_ns;
        trail->values[i] = logf(MAX_OF(ns, 0) + 1);
    }
    trail->tick_ns = tick_ns;
}

static void trail_begin(struct trail *trail, const struct track *track, size_t room, bool fresh,
                        size_t peers)
{
    *trail = (struct trail){
        .track = track,
        .points = xreallocarray(NULL, room, sizeof(const struct point *)),
        .values = xreallocarray(NULL, 3 * room, sizeof(float)),
        .launches_each = track->series->stride * track->series->scale,
        .fresh = fresh,
        .peers = peers,
    };
    trail->levels = trail->values + room;
    trail->residuals = trail->levels + room;
}

static bool fit(struct trail *trail)
{
    size_t count = trail->count;
    if (count < LEAST_VALUES) {
        trail_free(trail);
        return false;
    }
    double least = trail_least(stats_sample_quantile(trail->values, count, 0.5));
    free(trail->shifts.list.items);
    trail->shifts = shifts_find(trail->values, count, least, trail->peers);
    shifts_trace(&trail->shifts, trail->levels, count);
    for (size_t i = 0; i < count; i++)
        trail->residuals[i] = trail->values[i] - trail->levels[i];
    return true;
}

bool trail_init(struct trail *trail, const struct track *track, bool fresh, size_t peers)
{
    if (track->count < LEAST_VALUES)
        return false;
    trail_begin(trail, track, track->count, fresh, peers);
    add_track(trail, track);
    return fit(trail);
}

/* A value of a pooled trail. */
struct member {
    int64_t start_ns;
    const struct point *point;
    float value;
    uint32_t track;
};

/* The mean of values less their levels, with outliers pulled in. A median would jump from one side
 * of a step to the other. */
static float centre_of(float *values, size_t count)
{
    float low = stats_select(values, count, 0.2), high = stats_select(values, count, 0.8), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (float)clamped(values[i], low, high);
    return sum / (float)count;
}

/* Sets the values to the members', with each track moved to the level of the first. */
static void align(struct trail *trail, const struct member *members, const size_t *starts,
                  size_t tracks)
{
    size_t *next = xreallocarray(NULL, tracks, sizeof *next);
    float *centres = xreallocarray(NULL, tracks, sizeof *centres);
    memcpy(next, starts, tracks * sizeof *next);
    for (size_t i = 0; i < trail->count; i++)
        trail->residuals[next[members[i].track]++] = members[i].value - trail->levels[i];
    for (size_t t = 0; t < tracks; t++)
        centres[t] = centre_of(trail->residuals + starts[t], next[t] - starts[t]);
    for (size_t i = 0; i < trail->count; i++)
        trail->values[i] = members[i].value - centres[members[i].track] + centres[0];
    free(next);
    free(centres);
}

/* The least-squares slope, for each value, that the tracks share. */
static double common_slope(const struct member *members, size_t count, size_t tracks)
{
    struct {
        double count, x, y;
    } *sums = xcalloc(tracks, sizeof *sums);
    double xx = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        sums[members[i].track].count++;
        sums[members[i].track].x += (double)i;
        sums[members[i].track].y += members[i].value;
    }
    for (size_t i = 0; i < count; i++) {
        size_t t = members[i].track;
        double x = (double)i - sums[t].x / sums[t].count;
        xx += x * x;
        xy += x * (members[i].value - sums[t].y / sums[t].count);
    }
    free(sums);
    /* Tracks that each last a moment say nothing of the run. */
    double spanned = xx / (pow((double)count, 3) / 12);
    return spanned > 0.25 ? xy / xx : 0;
}

bool trail_pool(struct trail *trail, const struct track *const *tracks, size_t count, bool fresh,
                size_t peers)
{
    size_t room = 0;
    for (size_t t = 0; t < count; t++)
        room += tracks[t]->count;
    trail_begin(trail, tracks[0], room, fresh, peers);
    struct member *members = xreallocarray(NULL, room, sizeof *members);
    size_t *starts = xreallocarray(NULL, count, sizeof *starts);
    for (size_t t = 0; t < count; t++) {
        starts[t] = trail->count;
        add_track(trail, tracks[t]);
        for (size_t i = starts[t]; i < trail->count; i++)
            members[i] =
                (struct member){trail->points[i]->start_ns, trail->points[i], trail->values[i], t};
    }
    qsort(members, trail->count, sizeof *members, stats_by_leading_key);
    for (size_t i = 0; i < trail->count; i++) {
        trail->points[i] = members[i].point;
    }
    trail->pooled = true;
    /* Under a drift, a place that comes later in the loop must not be taken for a slower one. */
    double slope = common_slope(members, trail->count, count);
    for (size_t i = 0; i < trail->count; i++)
        trail->levels[i] = (float)(slope * ((double)i - (double)trail->count / 2));
    align(trail, members, starts, count);
    bool enough = fit(trail);
    /* A track's centre holds a part of any shift, until that is known. */
    if (enough && trail->shifts.list.count) {
        align(trail, members, starts, count);
        fit(trail);
    }
    free(members);
    free(starts);
    return enough;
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
    symptom->pooled = trail->pooled;
    symptom->from_start = at == 0;
    symptom->at =
        moment_of(at || trail->pooled ? points[at] : trail->track->points[0], METRIC_DURATION);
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
            sum += (trail->points[i]->ns[METRIC_DURATION] - trail_ns(trail->levels[i] + base)) *
                   trail->points[i]->skew;
    return sum * trail->launches_each;
}
