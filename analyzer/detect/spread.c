#include "analyzer/detect/spread.h"

#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* Healthy kernels' scatter comes and goes by a factor of two. */
static const double LEAST_GROWTH = 2.5;

/* Groups measure scatter only roughly, so its shifts are looked for from this factor on. */
static const double LEAST_SHIFT = 1.8;

/* In least widths. A distance from the fit counts as at most the first, so that outliers are no
 * scatter, and a group's mean distance as at least the second, so that calm has no shifts. */
static const double FARTHEST = 5, CALM = 0.04;

enum {
    /* A hundred values that keep 0.9 of the last one swing about ten times. */
    LEAST_SWINGS = 24,
    USUAL_GROUPS = 48, /* three times as many as a search for shifts needs */
    MOST_GROUPS = 256,
    LARGEST_GROUP = 16, /* in short series: enough for one slow launch in ten to show in most */
};

double spread_width(const float *values, struct span span)
{
    size_t count = span.until - span.from;
    return stats_sample_quantile(values + span.from, count, 0.9) -
           stats_sample_quantile(values + span.from, count, 0.1);
}

bool spread_is_erratic(const float *values, struct span span)
{
    size_t count = span.until - span.from, swings = 0;
    float low = stats_sample_quantile(values + span.from, count, 0.1);
    float third = (stats_sample_quantile(values + span.from, count, 0.9) - low) / 3;
    bool up = values[span.from] > low + 1.5F * third;
    for (size_t i = span.from; i < span.until && swings < LEAST_SWINGS; i++) {
        if (up ? values[i] < low + third : values[i] > low + 2 * third) {
            up = !up;
            swings++;
        }
    }
    /* Independent values swing at every third or so. */
    return swings >= MIN_OF(LEAST_SWINGS, count / 4);
}

/* Turns an episode of groups into one of values. False if it is not a rise that matters. */
static bool to_values(struct episode *episode, const float *residuals, size_t count, size_t groups,
                      double least_width)
{
    size_t *indexes[] = {&episode->at,          &episode->until,     &episode->usual.from,
                         &episode->usual.until, &episode->slow.from, &episode->slow.until};
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        *indexes[i] = *indexes[i] * count / groups;
    episode->doubt = episode->doubt * count / groups;
    bool rises = episode->after > episode->before;
    if (!rises && episode->until < count)
        return false;

    episode->before = spread_width(residuals, episode->usual);
    episode->after = spread_width(residuals, episode->slow);
    if (episode->after < least_width || episode->after < LEAST_GROWTH * episode->before)
        return false;
    if (!rises) { /* it was there from the start, and settles */
        episode->until = episode->at;
        episode->at = 0;
    }
    return episode->at + LEAST_VALUES / 2 <= episode->until &&
           spread_is_erratic(residuals, (struct span){episode->at, episode->until});
}

struct episodes spread_find(const float *residuals, size_t count, double least_width, size_t peers)
{
    size_t size = MAX_OF(MIN_OF(count / USUAL_GROUPS, LARGEST_GROUP), count / MOST_GROUPS + 1);
    size_t groups = count / MAX_OF(size, 2);
    if (groups < LEAST_VALUES)
        return (struct episodes){0};

    /* The logarithm of the mean distance from the fit, in which a growth by a factor is a step. */
    float scatters[MOST_GROUPS], farthest = (float)(FARTHEST * least_width);
    for (size_t group = 0, i = 0; group < groups; group++) {
        size_t first = i, end = (group + 1) * count / groups;
        float sum = 0;
        for (; i < end; i++)
            sum += MIN_OF(fabsf(residuals[i]), farthest);
        scatters[group] = logf(sum / (float)(end - first) + (float)(CALM * least_width));
    }

    struct shifts shifts = shifts_find(scatters, groups, log(LEAST_SHIFT), peers);
    struct episodes episodes = episodes_after(&shifts, groups, 0, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < episodes.list.count; i++) {
        struct episode episode = episodes.list.items[i];
        if (to_values(&episode, residuals, count, groups, least_width) &&
            (kept == 0 || episode.at >= episodes.list.items[kept - 1].until))
            episodes.list.items[kept++] = episode;
    }
    episodes.list.count = kept;
    free(shifts.list.items);
    return episodes;
}
