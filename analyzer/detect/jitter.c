/* A kernel whose duration scatters widely, from the start or from some moment on. */
#include "analyzer/detect/clusters.h"
#include "analyzer/detect/spread.h"
#include "analyzer/detect/trail.h"
#include "analyzer/series/stats.h"

#include <math.h>
#include <stdlib.h>

/* From p10 to p90. With no calmer part to compare it with, scatter must be far wider than healthy
 * kernels', which stay within 10% or so. */
static const double WIDE = 0.28, WIDE_NS = 2500;

/* Scatter that sets in must reach this many times the least change, since it goes both ways. */
static const double LEAST_WIDTHS = 2;

/* Work that grows launch by launch and starts over, as attention does in decoding, rises nearly
 * all the time and ends where it began. */
static bool is_sawtooth(const struct trail *trail)
{
    for (size_t lag = 1; lag <= trail->count / 16; lag *= 2) {
        size_t rises = 0, falls = 0;
        for (size_t i = lag; i < trail->count; i += trail->count / 1024 + 1) {
            rises += trail->residuals[i] > trail->residuals[i - lag];
            falls += trail->residuals[i] < trail->residuals[i - lag];
        }
        if (rises > 3 * falls + 10 || falls > 3 * rises + 10)
            return true;
    }
    return false;
}

static struct symptom *add_jitter(const struct trail *trail, struct symptoms *symptoms,
                                  struct span span, size_t doubt)
{
    const float *residuals = trail->residuals + span.from;
    size_t count = span.until - span.from;
    double level = trail->levels[span.from + count / 2];
    struct symptom *symptom =
        trail_symptom(trail, symptoms, FINDING_JITTER, span.from, span.until, doubt);
    struct clusters clusters = clusters_of(residuals, count, trail_least(level));
    double low = stats_sample_quantile(residuals, count, 0.1);
    double high = stats_sample_quantile(residuals, count, 0.9);
    if (clusters.count > 1) {
        trail_contrast(trail, symptom, span, clusters.split, clusters.split);
        symptom->level_count = clusters.count;
        for (size_t i = 0; i < clusters.count; i++)
            symptom->levels_ns[i] = trail_ns(level + clusters.levels[i]);
    } else {
        trail_contrast(trail, symptom, span, low + 0.35 * (high - low), low + 0.6 * (high - low));
        symptom->rate = NAN;
    }
    symptom->low_ns = symptom->before_ns = trail_ns(level + low);
    symptom->high_ns = symptom->after_ns = trail_ns(level + high);
    return symptom;
}

static void add_onset(const struct trail *trail, const struct episode *episode,
                      struct symptoms *symptoms)
{
    struct span span = {episode->at, episode->until}, calm = episode->usual;
    struct symptom *symptom = add_jitter(trail, symptoms, span, episode->doubt);
    symptom->sets_in = true;
    symptom->after_ns = symptom->high_ns - symptom->low_ns;
    symptom->before_ns = greater(episode->before * exp((double)trail->levels[calm.from]),
                                 greater(trail->tick_ns / 2, 1));
    symptom->before_ns = lesser(symptom->before_ns, symptom->after_ns);
    /* What changed is seen against the calm part. */
    symptom->usual.list.count = 0;
    selection_add(&symptom->usual, trail->points + calm.from, calm.until - calm.from);
    /* Noise that only adds has raised the fitted level too. */
    double base = lesser(trail->levels[calm.from] - trail->levels[span.until - 1], 0);
    symptom_charge(symptom, symptom->series,
                   trail_excess_ns(trail, span, greater(base, -episode->after)));
}

void detect_jitter(const struct trail *trail, struct symptoms *symptoms)
{
    if (trail->track->mixed)
        return;
    struct span all = {0, trail->count};
    double level = trail->levels[trail->count / 2];
    double ticks = log1p(2.5 * trail->tick_ns / exp(level));
    struct episodes onsets =
        spread_find(trail->residuals, trail->count,
                    greater(LEAST_WIDTHS * trail_least(level), ticks), trail->peers);
    for (size_t i = 0; i < onsets.list.count; i++)
        add_onset(trail, &onsets.list.items[i], symptoms);
    free(onsets.list.items);

    /* A few launches must be wider still, since their quantiles are less sure. */
    double wide = log1p(greater(WIDE, WIDE_NS / exp(level))) * (1 + 2 / sqrt((double)trail->count));
    if (onsets.list.count || spread_width(trail->residuals, all) < greater(wide, ticks) ||
        !spread_is_erratic(trail->residuals, all) || is_sawtooth(trail))
        return;
    struct symptom *symptom = add_jitter(trail, symptoms, all, 0);
    double base = stats_sample_quantile(trail->residuals, trail->count, 0.1);
    symptom_charge(symptom, symptom->series, trail_excess_ns(trail, all, base));
}
