/* Arguments are seen when a kernel is called and durations when it runs, which can be a thousand
 * launches later. So both are placed by the number of the launch. */
#include "analyzer/causes/symptom_arguments.h"

#include "analyzer/model/stats.h"
#include "preload/trace/limits.h"

/* An argument that changes so often that one of its changes would fall on any moment with this
 * chance explains nothing. */
static const double MOST_CHANCE = 0.1;

/* Of the kernel's launches: two moments that are no sharper than this cannot be said to coincide.
 */
static const double VAGUEST = 0.5;

/* Of a drift's length. It begins well before it can be told from noise. */
static const double DRIFT_DOUBT = 0.15;

/* Of the lost time: with so much of it in one kernel, the others are no part of the event. */
static const double NEARLY_ALL = 0.8;

/* The share of a jittering kernel's launches that are its slow side. */
static const double JITTER_SHARE = 0.25;

enum {
    LEAST_STAIRS = 3,  /* changes in the course of a drift, which make it theirs */
    SURE_SAMPLES = 32, /* of an episode, with which a change at its end would not be missed */
};

/* Launches by their numbers, both included. */
struct stretch {
    double first, last;
};

static double length_of(struct stretch stretch)
{
    return greater(stretch.last - stretch.first + 1, 0);
}

static double overlap_of(struct stretch a, struct stretch b)
{
    return length_of((struct stretch){greater(a.first, b.first), lesser(a.last, b.last)});
}

/* From the point before one index to the point at another. */
static struct stretch around(const struct series *series, size_t from, size_t until)
{
    const struct point *points = series->points.items;
    size_t last = series->points.count - 1;

    return (struct stretch){(double)points[MIN_OF(from - (from > 0), last)].launch,
                            (double)points[MIN_OF(until, last)].launch};
}

static struct stretch running_between(const struct series *series, int64_t from_ns,
                                      int64_t until_ns)
{
    return around(series, series_find(series, from_ns), series_find(series, until_ns) + 1);
}

static size_t first_called(const struct series *series, int64_t time_ns)
{
    size_t low = 0, high = series->points.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (point_call_ns(&series->points.items[middle]) < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct stretch called_in(const struct series *series, const struct trace_arguments *row)
{
    return around(series, first_called(series, row->time_ns),
                  first_called(series, row->time_ns + row->duration_ns));
}

static struct stretch stretch_of(const struct selection *selection)
{
    struct stretch stretch = {INFINITY, -INFINITY};

    for (size_t i = 0; i < selection->list.count; i++) {
        stretch.first = lesser(stretch.first, (double)selection->list.items[i]->launch);
        stretch.last = greater(stretch.last, (double)selection->list.items[i]->launch);
    }
    return stretch;
}

/* The changes of one argument, either in its numbers or in its addresses. */
struct suspect {
    const struct series *series;
    struct argument_rows changes;
    struct argument_masks mask;
};

struct tally_of_changes {
    double count;
    double narrowest; /* in launches */
};

static struct tally_of_changes changes_in(const struct suspect *suspect, struct stretch stretch)
{
    struct tally_of_changes tally = {.narrowest = INFINITY};

    for (const struct trace_arguments *row = suspect->changes.first; row != suspect->changes.end;
         row++) {
        if (!(row->numbers & suspect->mask.numbers) && !(row->addresses & suspect->mask.addresses))
            continue;

        struct stretch when = called_in(suspect->series, row);
        if (overlap_of(when, stretch) > 0) {
            tally.count++;
            tally.narrowest = lesser(tally.narrowest, length_of(when));
        }
    }
    return tally;
}

static struct stretch whole_of(const struct series *series)
{
    return around(series, 0, series->points.count);
}

static struct stretch onset_of(const struct symptom *symptom)
{
    return running_between(symptom->series, MIN_OF(symptom->earliest_ns, symptom->at.time_ns),
                           MAX_OF(symptom->latest_ns, symptom->at.time_ns));
}

static struct stretch near(const struct symptom *symptom, int64_t time_ns)
{
    int64_t doubt_ns = MIN_OF(symptom->latest_ns - symptom->earliest_ns, TRACE_MAX_DURATION_NS);

    return running_between(symptom->series, time_ns - doubt_ns, time_ns + doubt_ns);
}

/* Whether it changed at the step, and back at its end, and seldom at any other time. */
static bool fits_step(const struct suspect *suspect, const struct symptom *symptom,
                      double slow_samples)
{
    struct stretch onset = onset_of(symptom), whole = whole_of(symptom->series);
    struct tally_of_changes at_onset = changes_in(suspect, onset);
    double vagueness = (length_of(onset) + at_onset.narrowest) / length_of(whole);

    if (vagueness > VAGUEST)
        return false;

    double others = changes_in(suspect, whole).count - at_onset.count;
    if (symptom->until.time_ns != TRACE_UNKNOWN && symptom->episodes <= 1) {
        double at_end = changes_in(suspect, near(symptom, symptom->until.time_ns)).count;

        if (at_end == 0 && slow_samples >= SURE_SAMPLES)
            return false;
        others -= at_end;
    }
    if (symptom->episodes > 1)
        others -= 2 * (double)(symptom->episodes - 1) + 1;
    return others * vagueness <= MOST_CHANCE;
}

/* Whether it was steady until the drift began, or goes up in stairs all through it. */
static bool fits_drift(const struct suspect *suspect, const struct symptom *symptom,
                       struct argument_masks varies_later)
{
    int64_t end_ns = symptom->settled_ns ? symptom->settled_ns : symptom_end_ns(symptom);
    struct stretch drift = running_between(symptom->series, symptom->at.time_ns, end_ns);
    struct stretch onset = onset_of(symptom);

    onset.first -= DRIFT_DOUBT * length_of(drift);
    onset.last += DRIFT_DOUBT * length_of(drift);
    if (changes_in(suspect, (struct stretch){0, onset.first - 1}).count > 1)
        return false;
    if (changes_in(suspect, drift).count >= LEAST_STAIRS)
        return suspect->mask.numbers != 0;
    return !symptom->from_start && changes_in(suspect, onset).count > 0 &&
           varies_later.numbers & suspect->mask.numbers;
}

static bool fits(const struct suspect *suspect, const struct symptom *symptom,
                 const struct argument_evidence *evidence, struct argument_masks varied_on_slow)
{
    if (symptom->kind == FINDING_DRIFT)
        return fits_drift(suspect, symptom, varied_on_slow);
    return !symptom->from_start && symptom->kind != FINDING_OUTLIERS &&
           fits_step(suspect, symptom, evidence->samples[SLOW]);
}

static struct argument_masks masks_of(struct argument_rows rows, const struct series *series,
                                      struct stretch stretch)
{
    struct argument_masks masks = {0};

    for (const struct trace_arguments *row = rows.first; row != rows.end; row++)
        if (overlap_of(called_in(series, row), stretch) > 0) {
            masks.numbers |= row->numbers;
            masks.addresses |= row->addresses;
        }
    return masks;
}

/* In a stretch, by the summaries that reach into another. */
static double samples_in(struct argument_rows summaries, const struct series *series,
                         struct stretch stretch, struct stretch touched)
{
    double samples = 0;

    for (const struct trace_arguments *row = summaries.first; row != summaries.end; row++) {
        struct stretch sampled = called_in(series, row);

        if (overlap_of(sampled, touched) > 0)
            samples += (double)row->samples * overlap_of(sampled, stretch) /
                       greater(length_of(sampled), 1);
    }
    return samples;
}

/* A step's sides are selected only up to the next shift, however small, but they reach further. */
static struct stretch reach_of(const struct symptom *symptom, int side, struct stretch selected)
{
    int64_t end_ns = symptom_end_ns(symptom);

    if (symptom->kind != FINDING_STEP || symptom->episodes > 1)
        return selected;
    if ((side == SLOW) == symptom_falls(symptom))
        return (struct stretch){0, selected.last};
    return (struct stretch){selected.first, running_between(symptom->series, end_ns, end_ns).first};
}

/* Of the series' launches in the time of a side, those that belong to it. */
static double share_of_side(const struct symptom *symptom, int side)
{
    const struct series *series = symptom->series;
    double in_place = 0, all = 0, slow = 1;

    for (const struct point *point = series->points.items;
         point < series->points.items + series->points.count; point++) {
        all += point->sampled;
        in_place += point->sampled && place_holds(&symptom->place, point);
    }
    if (symptom->kind == FINDING_STEP || symptom->kind == FINDING_DRIFT)
        return in_place / greater(all, 1);
    if (symptom->kind == FINDING_JITTER)
        slow = JITTER_SHARE;
    else
        slow = symptom->rate > 0 ? symptom->rate : 0;
    return (side == SLOW ? slow : 1 - slow) * in_place / greater(all, 1);
}

static bool is_alone(const struct run *run, const struct symptom *symptom)
{
    uint32_t name = run_shape(run, symptom->series->shape)->name;
    double own_ns = 0, all_ns = 0;

    for (size_t i = 0; i < symptom->victims.count; i++) {
        const struct victim *victim = &symptom->victims.items[i];

        all_ns += victim->lost_ns;
        own_ns += run_shape(run, victim->series->shape)->name == name ? victim->lost_ns : 0;
    }
    return own_ns >= NEARLY_ALL * all_ns;
}

struct argument_evidence symptom_arguments(const struct run *run, const struct symptom *symptom)
{
    const struct series *series = symptom->series;
    const struct trace_shape *shape = run_shape(run, series->shape);
    const struct argument_log *log = &run->argument_log;
    struct argument_rows summaries = argument_log_find(log, shape, TRACE_ARGUMENTS_SAMPLED);
    struct argument_rows changes = argument_log_find(log, shape, TRACE_ARGUMENTS_CHANGED);

    if (run_lane(run, symptom->slow.list.items[0]->lane)->flags & TRACE_LANE_IN_GRAPH)
        return (struct argument_evidence){.record = ARGUMENTS_IN_GRAPH};
    if (log->rows.count == 0 || series->points.count == 0)
        return (struct argument_evidence){.record = ARGUMENTS_NOT_RECORDED};

    struct stretch sides[] = {
        [USUAL] = stretch_of(&symptom->usual), [SLOW] = stretch_of(&symptom->slow)};
    struct stretch both = {lesser(sides[USUAL].first, sides[SLOW].first),
                           greater(sides[USUAL].last, sides[SLOW].last)};
    struct argument_evidence evidence = {.record = ARGUMENTS_SAMPLED,
                                         .varied = masks_of(summaries, series, both),
                                         .is_alone = is_alone(run, symptom)};
    for (int side = USUAL; side <= SLOW; side++)
        evidence.samples[side] =
            share_of_side(symptom, side) *
            samples_in(summaries, series, reach_of(symptom, side, sides[side]), both);

    struct argument_masks suspects = masks_of(changes, series, whole_of(series));
    struct argument_masks later =
        masks_of(summaries, series, sides[symptom_falls(symptom) ? USUAL : SLOW]);
    for (uint64_t bit = 1; bit; bit <<= 1) {
        if (suspects.numbers & bit &&
            fits(&(struct suspect){series, changes, {.numbers = bit}}, symptom, &evidence, later))
            evidence.changed.numbers |= bit;
        if (suspects.addresses & bit &&
            fits(&(struct suspect){series, changes, {.addresses = bit}}, symptom, &evidence, later))
            evidence.changed.addresses |= bit;
    }
    return evidence;
}
