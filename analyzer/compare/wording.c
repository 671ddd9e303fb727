#include "analyzer/compare/wording.h"

#include "analyzer/base/units.h"
#include "analyzer/causes/explanation.h"
#include "analyzer/compare/distribution.h"
#include "analyzer/findings/finding.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* The times of a damaged trace can be anything, and costs must still add up within 64 bits. */
static const double MOST_COST_NS = 0x1p52;

char *shift_text(const struct shift *shift)
{
    if (isnan(shift->ratio.low))
        return xasprintf(isfinite(shift->ratio.value) ? "%s -> %s (%s)" : "%s -> %s",
                         format_duration(shift->ns[BEFORE]).text,
                         format_duration(shift->ns[AFTER]).text,
                         format_ratio(shift->ratio.value).text);
    return xasprintf("%s -> %s (%s; between %s and %s)", format_duration(shift->ns[BEFORE]).text,
                     format_duration(shift->ns[AFTER]).text, format_ratio(shift->ratio.value).text,
                     format_ratio(shift->ratio.low).text, format_ratio(shift->ratio.high).text);
}

void shift_say_where(struct sentences *evidence, const struct shift *shift, const char *run)
{
    struct label share = format_share((double)(shift->part_until - shift->part_from) / STRETCHES);
    const char *which = shift->part_until == STRETCHES ? "the last "
                        : shift->part_from == 0        ? "the first "
                                                       : "";

    if (shift->partial)
        sentences_add(evidence,
                      "That is the mean of the run: only %s%s of %s's launches differ, at %s.",
                      which, share.text, run, format_duration(shift->part_ns).text);
}

struct contrast shift_contrast(const struct shift *shift, enum metric metric,
                               const struct conditions conditions[SIDE_COUNT])
{
    struct interval ratio = shift->ratio;
    bool gained = ratio.value < 1;

    return (struct contrast){
        .kind = FINDING_LEVEL,
        .metric = metric,
        .extent = EXTENT_APART,
        .slow_first = gained,
        .is_partial = shift->partial && shift->part_side == (gained ? BEFORE : AFTER),
        .ns = {shift->ns[gained], shift->ns[!gained]},
        .ratio = gained ? (struct interval){1 / ratio.value, 1 / ratio.high, 1 / ratio.low} : ratio,
        .side = {conditions[gained], conditions[!gained]},
        .breakdown.lead = {TRACE_NO_ID, TRACE_NO_ID},
    };
}

static void say_why(struct finding *change, const struct judge *judge, const struct topic *topic,
                    const struct contrast *contrast)
{
    struct explanation why = explanation_of(contrast);
    bool gained = contrast->slow_first;

    change->cause = why.cause;
    change->detail = why.detail;
    finding_blame(change, &why);
    if (why.offender.flags) {
        why.offender.name =
            why.offender.name == TRACE_NO_ID ? topic->kernel->key : why.offender.name;
        change->call_site =
            digest_call_site(&judge->digest[gained ? BEFORE : AFTER], &why.offender);
        change->site_label = change->call_site ? why.site_label : NULL;
    }
    change->headline = xasprintf("%s: %s%s", topic->what, why.reason && gained ? "in BEFORE, " : "",
                                 why.reason ? why.reason : NO_CAUSE_FOUND);
    change->two_runs->clock_ratio = gained ? 1 / why.clock_ratio : why.clock_ratio;
    change->two_runs->attributes = why.attributes;
    why.attributes = (struct differences){0};
    sentences_move(&change->evidence, &why.evidence);
    sentences_move(&change->ruled_out, &why.ruled_out);
    sentences_move(&change->unknown, &why.unknown);
    const char *next_step = topic->kernel && topic->kernel->kind == TRACE_GRAPH
                                ? "record both runs with KWATCH_TIMER=cupti and no budget, which "
                                  "times each kernel of every replay."
                                : "check whether its input differs, which no trace holds.";
    if (!gained)
        change->advice = xstrdup(why.advice ? why.advice : next_step);
    explanation_free(&why);
}

struct finding *judge_add_change(struct judge *judge, struct topic topic, const struct shift *shift,
                                 struct contrast contrast)
{
    struct finding *change = LIST_ADD(&judge->comparison->changes);
    struct cells cells[SIDE_COUNT];

    *change = finding_blank(topic.kind, contrast.metric, CAUSE_UNEXPLAINED);
    *LIST_ADD(&change->kernels) = xstrdup(topic.kernel->name);
    change->lost_ns = llround(clamped(topic.lost_ns, -MOST_COST_NS, MOST_COST_NS));
    change->before_ns = shift->ns[BEFORE];
    change->after_ns = shift->ns[AFTER];
    change->ratio = shift->ratio.value;
    change->change = shift_text(shift);
    change->two_runs = xcalloc(1, sizeof *change->two_runs);
    *change->two_runs = (struct two_runs){
        .ratio = shift->ratio,
        .worse = !contrast.slow_first,
        .reshaped = contrast.breakdown.main == FACTOR_SHAPE,
        .of_transfer = topic.kernel->kind >= TRACE_COPY,
        .slowdown = NAN,
    };
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct digest_kernel *kernel =
            side == BEFORE && topic.replaced ? topic.replaced : topic.kernel;

        cells[side] = cells_of(digest_kernel(&judge->digest[side], kernel->key));
    }
    distribution_draw(change, topic.cells ? topic.cells : cells);
    free(cells[BEFORE].list.items);
    free(cells[AFTER].list.items);
    change->two_runs->replaced = topic.replaced ? xstrdup(topic.replaced->name) : NULL;
    shift_say_where(&change->evidence, shift, shift->part_side == AFTER ? "AFTER" : "BEFORE");
    contrast.environment = &judge->comparison->environment;
    contrast.catalog = judge->digest->keys;
    say_why(change, judge, &topic, &contrast);
    return change;
}

static struct contrast contrast_of_work(const struct work *work, const struct shift *shift)
{
    struct contrast contrast = shift_contrast(shift, METRIC_DURATION, work->conditions);

    contrast.breakdown.main = work->reshaped ? FACTOR_SHAPE : FACTOR_DURATION;
    return contrast;
}

static char *spread_text(const struct shift *level, const struct shift *spread)
{
    return xasprintf("spread from %s to %s of its time (%s; between %s and %s)",
                     format_share(spread->ns[BEFORE] / level->ns[BEFORE]).text,
                     format_share(spread->ns[AFTER] / level->ns[AFTER]).text,
                     format_ratio(spread->ratio.value).text, format_ratio(spread->ratio.low).text,
                     format_ratio(spread->ratio.high).text);
}

static void quote_percentiles(struct finding *change)
{
    const struct run_figures *before = &change->two_runs->side[BEFORE],
                             *after = &change->two_runs->side[AFTER];

    sentences_add(&change->evidence,
                  "From p10 to p90, launches took %s to %s before, and %s to %s after.",
                  format_duration(before->p10_ns).text, format_duration(before->p90_ns).text,
                  format_duration(after->p10_ns).text, format_duration(after->p90_ns).text);
}

struct finding *judge_add_level(struct judge *judge, struct topic topic, const struct work *work,
                                const struct ruling *ruling)
{
    const struct shift *level = &ruling->level;

    topic.kind = FINDING_LEVEL;
    topic.what = level->ratio.value > 1 ? "Slower" : "Faster";
    topic.lost_ns = ruling->level_ns;

    struct finding *change = judge_add_change(judge, topic, level, contrast_of_work(work, level));
    if (ruling->spread.changed) {
        char *text = spread_text(level, &ruling->spread);

        sentences_add(&change->evidence, "It also changed its %s.", text);
        quote_percentiles(change);
        free(text);
    }
    return change;
}

struct finding *judge_add_spread(struct judge *judge, struct topic topic, const struct work *work,
                                 const struct ruling *ruling)
{
    const struct shift *level = &ruling->level, *spread = &ruling->spread;
    bool wider = spread->ratio.value > 1;
    /* A cause must account for what the slowest quarter of the launches adds to the mean. */
    double more_ns = (spread->ns[AFTER] - spread->ns[BEFORE]) / QUARTERS;
    double ratio = 1 + more_ns / greater(level->ns[BEFORE], 1);
    struct shift mean = {.ratio = {ratio, ratio, ratio},
                         .ns = {level->ns[BEFORE], level->ns[BEFORE] + more_ns}};

    topic.kind = FINDING_SPREAD;
    topic.what = wider ? "A wider spread" : "A narrower spread";
    /* A spread around the same mean costs nothing. */
    topic.lost_ns = wider ? greater(ruling->mean_ns, 0) : lesser(ruling->mean_ns, 0);

    struct finding *change = judge_add_change(judge, topic, level, contrast_of_work(work, &mean));
    quote_percentiles(change);
    sentences_add(&change->evidence, "Its level: %s.", change->change);
    free(change->change);
    change->change = spread_text(level, spread);
    change->ratio = spread->ratio.value;
    change->two_runs->ratio = spread->ratio;
    change->two_runs->clock_ratio = NAN;
    return change;
}
