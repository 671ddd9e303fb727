#include "analyzer/contrast/event.h"

#include <math.h>

/* One cause reaches all that it touches within this time: about two samples of the clocks. */
static const int64_t SPREAD_NS = 100000000;

/* A driver lowers the clock in steps that are up to this far apart. */
static const int64_t STAGE_NS = 300000000;

/* Two levels are one within this share of the change. Without a cause, only the levels say that
 * two episodes are of one thing, so they must agree closely. */
static const double SAME_LEVEL = 0.15, SAME_LEVEL_WITH_CAUSE = 0.7;

/* Beside a change or a cost, one of less than this share of it is no news. */
static const double SLIGHT = 1.0 / 3;

/* Chance gathers this share of a scatter's cost into what looks like an episode. */
static const double CHANCE_SHARE = 0.2;

bool event_changes_level(const struct event *event)
{
    return event->kind == FINDING_STEP || event->kind == FINDING_DRIFT;
}

static bool changes_for_good(const struct event *event)
{
    return event_changes_level(event) && event->end_ns == EVENT_LASTS;
}

static bool is_scatter(const struct event *event)
{
    return event->kind == FINDING_JITTER || event->kind == FINDING_MODES;
}

static bool has_cause(const struct event *event)
{
    return event->cause != CAUSE_UNEXPLAINED;
}

static bool rises(const struct event *event)
{
    return event->after_ns > event->before_ns;
}

static double size_ns(const struct event *event)
{
    return fabs(event->after_ns - event->before_ns);
}

static bool begin_within(const struct event *a, const struct event *b, int64_t apart_ns)
{
    return a->earliest_ns - apart_ns <= b->latest_ns && b->earliest_ns - apart_ns <= a->latest_ns;
}

bool events_begin_together(const struct event *a, const struct event *b)
{
    return begin_within(a, b, has_cause(a) && a->cause == b->cause ? SPREAD_NS : 0);
}

static bool names_kernel(const struct event *event, uint32_t kernel)
{
    for (int i = 0; i < EVENT_KERNELS && event->kernels[i]; i++)
        if (event->kernels[i] == kernel)
            return true;
    return false;
}

bool events_share_kernel(const struct event *a, const struct event *b)
{
    return (a->of_program && b->of_program) ||
           (a->metric == b->metric && a->metric != METRIC_DURATION) ||
           names_kernel(a, b->kernels[0]) || names_kernel(b, a->kernels[0]);
}

static bool have_one_series(const struct event *a, const struct event *b)
{
    return a->series == b->series && a->metric == b->metric && a->of_program == b->of_program;
}

/* `a` stands for both, so it must not be over before the better part of `b`. */
static bool is_same(const struct event *a, const struct event *b)
{
    if (event_changes_level(a) && event_changes_level(b))
        return rises(a) == rises(b) && events_begin_together(a, b) && b->middle_ns <= a->end_ns &&
               (a->kind == b->kind || !(a->from_start || b->from_start));
    if (a->metric != b->metric)
        return false;
    if (is_scatter(a) && is_scatter(b))
        return a->from_start == b->from_start &&
               (a->from_start ? events_share_kernel(a, b) : events_begin_together(a, b));
    if (a->kind != b->kind)
        return false;
    if (a->kind == FINDING_OUTLIERS && a->occurrences == 1 && b->occurrences == 1)
        return events_begin_together(a, b);
    return events_share_kernel(a, b) || (a->kind == FINDING_WARMUP && a->earliest_ns <= b->end_ns &&
                                         b->earliest_ns <= a->end_ns);
}

/* One takes the level on from where the other left it. */
static bool is_next_stage(const struct event *a, const struct event *b)
{
    return changes_for_good(a) && changes_for_good(b) && have_one_series(a, b) &&
           rises(a) == rises(b) && (a->after_ns == b->before_ns || b->after_ns == a->before_ns) &&
           begin_within(a, b, has_cause(a) ? STAGE_NS : 0);
}

/* A ramp goes on, after a rest or a step. */
static bool drifts_on(const struct event *a, const struct event *b)
{
    return a->kind == FINDING_DRIFT && b->kind == FINDING_DRIFT && changes_for_good(a) &&
           changes_for_good(b) && have_one_series(a, b) && rises(a) == rises(b);
}

static bool recurs(const struct event *a, const struct event *b)
{
    if (a->kind == FINDING_OUTLIERS && b->kind == FINDING_OUTLIERS)
        return true;

    double tolerance_ns = size_ns(a) * (has_cause(a) ? SAME_LEVEL_WITH_CAUSE : SAME_LEVEL);
    bool in_turn = b->latest_ns >= a->end_ns || a->latest_ns >= b->end_ns || a->occurrences > 1 ||
                   b->occurrences > 1;

    return a->kind == FINDING_STEP && b->kind == FINDING_STEP && have_one_series(a, b) &&
           !(changes_for_good(a) && changes_for_good(b)) && in_turn &&
           fabs(b->before_ns - a->before_ns) < tolerance_ns &&
           fabs(b->after_ns - a->after_ns) < tolerance_ns;
}

/* The slow time of a lasting fall is what came before it. */
static bool falls_within(const struct event *part, const struct event *whole)
{
    if (changes_for_good(whole) && !rises(whole))
        return part->middle_ns <= whole->latest_ns;
    return part->middle_ns >= whole->earliest_ns - SPREAD_NS && part->middle_ns <= whole->end_ns;
}

/* Whether it is but more of a scatter that is there anyway. */
static bool is_lost_in(const struct event *part, const struct event *scatter)
{
    bool by_chance = part->lost_ns < CHANCE_SHARE * scatter->lost_ns;

    if (is_scatter(part))
        return part->from_start && (scatter->from_start || by_chance);
    return by_chance && !changes_for_good(part) && events_share_kernel(part, scatter) &&
           falls_within(part, scatter);
}

static bool is_slight(const struct event *part, const struct event *whole)
{
    return have_one_series(part, whole) && size_ns(part) < SLIGHT * size_ns(whole);
}

static bool is_part(const struct event *part, const struct event *whole)
{
    bool in_scatter = is_scatter(whole) && part->metric == whole->metric;

    if (!has_cause(whole))
        return in_scatter && is_lost_in(part, whole);

    bool recovers = rises(whole) && !rises(part);

    /* A second lasting change is a second event, even with the same cause. */
    if (changes_for_good(part) && !recovers && !is_slight(part, whole) && !in_scatter)
        return events_begin_together(part, whole) && !have_one_series(part, whole);
    return falls_within(part, whole) && (whole->kind != FINDING_OUTLIERS || is_scatter(part));
}

/* While something slows a kernel, its level can move a little with no cause of its own. */
static bool is_ripple(const struct event *part, const struct event *whole)
{
    return !has_cause(part) && event_changes_level(whole) && event_changes_level(part) &&
           !changes_for_good(part) && is_slight(part, whole) && falls_within(part, whole);
}

/* A collection that stalls a host which is also slow for another reason is a fault of its own. Only
 * a thread that starves for a core is slow at everything. */
static bool has_own_activity(const struct event *part, const struct event *whole)
{
    return part->detail >= DETAIL_INPUT && part->detail <= DETAIL_COMPILE &&
           whole->detail != part->detail && whole->detail != DETAIL_NONE &&
           whole->detail != DETAIL_STARVED && !events_begin_together(part, whole);
}

enum relation event_relation(const struct event *event, const struct event *other)
{
    /* What is no change is only ever itself. */
    if (!finding_kind_is_change(event->kind) || !finding_kind_is_change(other->kind))
        return event->kind == other->kind &&
                       (event->kind != FINDING_FAILURE || events_share_kernel(event, other))
                   ? RELATION_SAME
                   : RELATION_APART;
    if (event->cause != other->cause)
        return is_ripple(other, event) ? RELATION_PART : RELATION_APART;
    if (has_own_activity(other, event))
        return RELATION_APART;
    /* These have no moment to agree on: they happen wherever a kernel is timed, or is new. */
    if (event->cause == CAUSE_TIMER || event->cause == CAUSE_FIRST_USE)
        return RELATION_SAME;
    if (event->metric != other->metric && !has_cause(event) &&
        event->of_program == other->of_program)
        return RELATION_APART;
    if (is_next_stage(event, other))
        return RELATION_STAGE;
    if (is_same(event, other))
        return RELATION_SAME;
    if (recurs(event, other))
        return RELATION_RECURRENCE;
    if (drifts_on(event, other))
        return RELATION_STAGE;
    return is_part(other, event) ? RELATION_PART : RELATION_APART;
}
