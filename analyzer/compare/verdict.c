/* The notes and the verdict of a comparison. */
#include "analyzer/base/names.h"
#include "analyzer/base/units.h"
#include "analyzer/compare/judge.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* Of the working time: a difference that was not judged is still mentioned from this size. */
static const double NOTED_COST = 0.1;

/* With an interval wider than this factor, finding no change says little. A difference of the
 * second share is not called none, even if it lies within the interval. */
static const double WIDEST_INTERVAL = 2, VISIBLE_CHANGE = 0.05;

/* A start-up follows the state of the file cache, so only so much more of it is worth a word. */
static const double NOTED_START_UP_NS = 0.5e9, NOTED_START_UP_RATIO = 1.5;

static bool slows_later(const struct compared_pace *pace)
{
    return pace->later_ns > (1 + NOTED_COST) * pace->ns[AFTER];
}

/* Of runs with as many iterations, how much more AFTER worked before, between and after them. */
static double growth_outside_ns(const struct judge *judge)
{
    const struct digest *digest = judge->digest;
    const struct compared_pace *pace = &judge->comparison->pace;
    double before_ns = digest[BEFORE].working_ns / (double)digest[BEFORE].runs;

    return pace->known && pace->count[BEFORE] == pace->count[AFTER]
               ? greater(digest[AFTER].working_ns - before_ns - judge->lost_ns, 0)
               : 0;
}

static void note_unlisted(struct judge *judge)
{
    if (judge->lucky) {
        char *name = name_short(judge->lucky->name);

        sentences_add(&judge->comparison->notes,
                      "%s took %s %s in all, which a few slow episodes more or less can do by "
                      "chance; record more launches to tell.",
                      name, format_duration(fabs(judge->luck_ns)).text,
                      judge->luck_ns > 0 ? "more" : "less");
        free(name);
    }
    if (judge_share(judge, growth_outside_ns(judge)) >= NOTED_COST)
        sentences_add(&judge->comparison->notes,
                      "AFTER also took %s more outside these iterations, as in its start-up; "
                      "`kwatch report` on it shows where.",
                      format_duration(growth_outside_ns(judge)).text);
    if (slows_later(&judge->comparison->pace))
        sentences_add(
            &judge->comparison->notes,
            "After the point where BEFORE ends, AFTER's pace changes by %s, which is not compared; "
            "`kwatch report` on it shows when.",
            format_ratio(judge->comparison->pace.later_ns / judge->comparison->pace.ns[AFTER])
                .text);
    if (judge->replaced_alike)
        sentences_add(&judge->comparison->notes,
                      "Other kernels do some of the work, in about the same time.");
}

static void note_start_up(struct comparison *comparison)
{
    const struct start_up *before = &comparison->run[BEFORE].start_up;
    const struct start_up *after = &comparison->run[AFTER].start_up;

    if (after->ns - before->ns >= NOTED_START_UP_NS &&
        after->ns >= NOTED_START_UP_RATIO * before->ns)
        sentences_add(&comparison->notes,
                      "The first launch comes after %s in AFTER and %s in BEFORE, which no change "
                      "counts.",
                      format_duration(after->ns).text, format_duration(before->ns).text);
    if (after->ptx_ns >= 0 && isnan(before->ptx_ns) && !isnan(before->ns))
        sentences_add(&comparison->notes,
                      "Only in AFTER does the driver's JIT compile kernels from PTX, which took %s "
                      "and takes longest while its cache is empty. Build for this GPU, as "
                      "-arch=native does.",
                      format_duration(after->ptx_ns).text);
}

static void note_limits(struct judge *judge)
{
    struct sentences *notes = &judge->comparison->notes;
    struct conditions conditions[] = {judge->digest[BEFORE].conditions,
                                      judge->digest[AFTER].conditions};
    struct tolerance tolerance = conditions_tolerance(conditions, METRIC_DURATION, TWO_RUNS);
    double slack_ns = greater(tolerance.slack_ns[BEFORE], tolerance.slack_ns[AFTER]);
    double scale = judge->yardstick.scale * (double)judge->digest[BEFORE].runs;
    bool timers_differ = roundf(conditions[BEFORE].reading[READING_BY_EVENTS]) !=
                         roundf(conditions[AFTER].reading[READING_BY_EVENTS]);

    if (judge->all.launches == 0 && judge->digest[AFTER].totals.kernel_ns > 0 &&
        !judge->options.kernel_pattern)
        sentences_add(notes, "The runs have no timed kernel in common. Are they of one program, "
                             "and if redacted, by one owner?");
    if (fabs(log(scale)) > M_LN2)
        sentences_add(
            notes,
            "One run has %s the launches of the other. Each kernel is compared "
            "over as many launches as both have, from the start, and so are the iterations.",
            format_ratio(greater(scale, 1 / scale)).text);
    if (slack_ns > 0)
        sentences_add(notes,
                      "%s, which can add up to %s to a launch; no smaller difference counts.",
                      timers_differ ? "Only one run was timed by CUDA events"
                                    : "Launches were timed by CUDA events",
                      format_duration(slack_ns).text);
    if (judge->digest[BEFORE].timed_replays != judge->digest[AFTER].timed_replays)
        sentences_add(notes, "Only one run timed its graphs as a whole, so their kernels are not "
                             "compared. Record both with the same timer and budget.");
    if (tolerance.on_host)
        sentences_add(notes, "The kernels ran on a CPU, which other programs share, so levels are "
                             "those of the fastest quarter of the launches.");
    if (conditions_crowded(conditions))
        sentences_add(notes, "That CPU had more to run than it has cores, which can double a "
                             "kernel's time. Record on an idle machine to see smaller changes.");
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct digest *digest = &judge->digest[side];
        const char *name = side == BEFORE ? "BEFORE" : "AFTER";

        if (digest->damaged)
            sentences_add(notes, "A trace of %s is damaged or cut short.", name);
        if (digest->totals.lost)
            sentences_add(notes, "Launches are missing from %s: %s.", name,
                          format_count(digest->totals.lost).text);
    }
}

static int by_falling_total(const void *left, const void *right)
{
    const struct compared_kernel *a = left, *b = right;
    double x = a->total_ns[BEFORE] + a->total_ns[AFTER],
           y = b->total_ns[BEFORE] + b->total_ns[AFTER];

    return (x < y) - (x > y);
}

/* "an iteration takes 585 us -> 910 us (+56%)". The caller frees it. */
static char *pace_text(const struct compared_pace *pace)
{
    double times = pace->of_iterations ? 1 : pace->count[AFTER];

    return xasprintf(
        "%s took %s, and takes %s (%s)", pace->of_iterations ? "an iteration" : "the same work",
        format_duration(times * pace->ns[BEFORE]).text,
        format_duration(times * pace->ns[AFTER]).text, format_ratio(pace->ratio.value).text);
}

static char *changes_text(const struct comparison *comparison)
{
    size_t count[2] = {0}; /* of gains, and of losses */
    double ns[2] = {0}, share = 0;

    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct finding *change = &comparison->changes.items[i];

        count[change->two_runs->worse]++;
        ns[change->two_runs->worse] += fabs((double)change->lost_ns);
        share += change->two_runs->worse ? change->lost_share : 0;
    }

    char *saved = ns[false] > 0 ? xstrdup(format_duration(ns[false]).text) : xstrdup("nothing");
    char *cost = ns[true] > 0 ? xasprintf("%s (%s of the run)", format_duration(ns[true]).text,
                                          format_share(share).text)
                              : xstrdup("nothing");
    char *text =
        count[true] == 0
            ? xasprintf("%zu change%s saved %s.", count[false], plural(count[false]), saved)
            : xasprintf(ns[false] > 0 ? "%zu change%s cost %s, and %zu saved %s."
                                      : "%zu change%s cost %s.",
                        count[true], plural(count[true]), cost, count[false], saved);
    free(saved);
    free(cost);
    return text;
}

/* Where no change was found, how much that says. */
static const char *calm_opening(struct judge *judge, const struct interval *ratio)
{
    if (!judge_compared_enough(judge) && !judge->options.kernel_pattern) {
        judge->comparison->outcome = judge->replaced_alike ? OUTCOME_FINE : OUTCOME_UNSURE;
        return judge->replaced_alike ? "Mostly other kernels, in about the same time"
                                     : "Little could be compared";
    }
    if (slows_later(&judge->comparison->pace))
        return "Alike as far as BEFORE goes, but AFTER slows later";

    bool differs = fabs(ratio->value - 1) >= VISIBLE_CHANGE;
    if (!(ratio->high / ratio->low < WIDEST_INTERVAL))
        return differs ? "The runs vary too much to tell"
                       : "Only a large change would show, and there is none";
    return differs ? "The difference may be noise" : "No change";
}

static const char *opening_of(struct judge *judge, bool by_pace)
{
    struct comparison *comparison = judge->comparison;
    const struct compared_pace *pace = &comparison->pace;
    size_t count = comparison->changes.count;
    bool moved = by_pace && (pace->changed || pace->tail_changed);
    bool any_worse = count && comparison->changes.items[0].two_runs->worse;
    bool any_better = count && comparison->changes.items[count - 1].lost_ns < 0;
    bool slower = by_pace && (judge->lost_ns + growth_outside_ns(judge) > 0 ||
                              pace->later_ns > pace->ns[BEFORE]);
    bool says_little = !by_pace && !judge->options.kernel_pattern && !judge_compared_enough(judge);

    if (!moved &&
        (count == 0 || (says_little && !any_worse && !comparison->changes.items[0].of_program)))
        return calm_opening(judge, by_pace ? &pace->ratio : &comparison->ratio);
    if (moved ? pace->ratio.value > 1 || pace->tail_changed : any_worse) {
        comparison->outcome = OUTCOME_WORSE;
        if (any_better && !slower)
            return "AFTER is both worse and better";
        return by_pace && !moved ? "AFTER is worse in part" : "AFTER is worse";
    }
    if (!moved && (!any_better || (by_pace && judge->lost_ns > 0)))
        return "AFTER is not shown to be faster";
    if (slower)
        return "AFTER gains only in part";
    return judge->all.launches ? "AFTER is better" : "AFTER is faster, but runs other kernels";
}

static char *verdict_of(struct judge *judge)
{
    struct comparison *comparison = judge->comparison;
    bool by_pace = comparison->pace.known && !judge->options.kernel_pattern;
    const struct interval *ratio = by_pace ? &comparison->pace.ratio : &comparison->ratio;

    if (judge->failed) {
        comparison->outcome = OUTCOME_WORSE;
        return xasprintf("AFTER is worse: %s of its launches failed, so it leaves work undone, and "
                         "no gain in time counts.",
                         format_count((uint64_t)judge->failed).text);
    }
    if (isnan(comparison->ratio.value) && !judge->replaced_alike && !comparison->pace.changed &&
        comparison->changes.count == 0) {
        comparison->outcome = OUTCOME_UNSURE;
        return xstrdup("Nothing to compare: no kernel was timed in both runs.");
    }

    char *pace = by_pace ? pace_text(&comparison->pace) : NULL;
    char *rest =
        comparison->changes.count
            ? changes_text(comparison)
            : xasprintf("%s between %s and %s.",
                        pace ? "Allowing for noise, that is" : "kernel time for the same work is",
                        format_ratio(ratio->low).text, format_ratio(ratio->high).text);
    char *verdict = xasprintf("%s: %s%s%s", opening_of(judge, by_pace), pace ? pace : "",
                              pace ? ". " : "", rest);
    free(pace);
    free(rest);
    return verdict;
}

void conclude(struct judge *judge)
{
    struct comparison *comparison = judge->comparison;

    note_unlisted(judge);
    note_start_up(comparison);
    note_limits(judge);
    if (comparison->kernels.count > 1)
        qsort(comparison->kernels.items, comparison->kernels.count, sizeof(struct compared_kernel),
              by_falling_total);
    comparison->verdict = verdict_of(judge);
}
