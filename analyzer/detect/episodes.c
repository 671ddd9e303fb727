#include "analyzer/detect/episodes.h"

#include "analyzer/detect/symptom.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* A return that goes past the old level by this share of the change starts another. */
static const double OVERSHOOT = 0.6;

/* So does one that stays this share above the old level, for longer than the change had lasted
 * or to the end. */
static const double LEAST_REMAINDER = 0.2;

/* A step began with a spike if a lower level then lasts this many times as long. */
enum {
    SPIKE_TIMES = 3
};

/* A low level is a dip while it has held for under one of this many parts of the time so far. */
enum {
    DIP_PARTS = 8
};

/* A warm-up is over within this share of the values, or this many if that is under a third. */
static const double WARMUP_SHARE = 0.15, WARMUP_VALUES = 10;

/* A lasting fall is charged for the time before it, up to this many times as long as it has shown
 * that the lower level can last. */
static const double MOST_BEFORE_FALL = 4;

/* Where a slope has no level beside it, one of this many parts of it shows that level. */
enum {
    SLOPE_PARTS = 8
};

/* A level that holds for more than this share of the run was usual, however short the run. */
static const double START_UP_SHARE = 0.05;

/* What share of a shift is left at a later level. */
static double left_of(const struct shift *shift, double level)
{
    return expm1(level - shift->before) / expm1(shift->after - shift->before);
}

static struct span span_before(const struct shifts *shifts, size_t index)
{
    const struct shift *shift = &shifts->list.items[index];
    size_t first = index ? shift[-1].until : 0,
           part = (shift->until - shift->from) / SLOPE_PARTS + 1;
    return (struct span){first, shift->from - first < part ? shift->from + part : shift->from};
}

static struct span span_after(const struct shifts *shifts, size_t index, size_t count)
{
    const struct shift *shift = &shifts->list.items[index];
    size_t end = index + 1 < shifts->list.count ? shift[1].from : count;
    size_t part = (shift->until - shift->from) / SLOPE_PARTS + 1;
    return (struct span){
        end - shift->until < part ? shift->until - MIN_OF(part, shift->until) : shift->until, end};
}

static size_t length_of(struct span span)
{
    return span.until - span.from;
}

static double middle(const struct shift *shift)
{
    return (double)(shift->from + shift->until) / 2;
}

/* How many values' worth of `change` there was between two shifts. What went beyond
 * the share `most` of it is left to others. */
static double area_of(const struct shifts *shifts, const struct shift *change, double most,
                      struct span between, size_t count)
{
    const struct shift *list = shifts->list.items;
    double area = 0;
    for (size_t i = between.from; i < between.until; i++) {
        double until = i + 1 < shifts->list.count ? middle(&list[i + 1]) : (double)count;
        area += clamped(left_of(change, list[i].after), 0, most) * (until - middle(&list[i]));
    }
    return area;
}

/* A step is over once the level is back. A drift is over when it turns, and so is a step whose way
 * back takes the rest of the run. */
static size_t end_of(const struct shift *shift, const struct shift *back, size_t count)
{
    return shift_is_gradual(shift, count) || back->until == count ? back->from : back->until;
}

/* `back` is the shift that undoes it, or the count of shifts. */
static struct episode episode_from(const struct shifts *shifts, size_t index, size_t back,
                                   size_t count)
{
    const struct shift *shift = &shifts->list.items[index];
    bool lasts = back == shifts->list.count, up = shift_rises(shift);
    struct span before = span_before(shifts, index), after = span_after(shifts, index, count);
    return (struct episode){
        .kind = shift_is_gradual(shift, count) ? FINDING_DRIFT : FINDING_STEP,
        .at = MIN_OF(shift->from, count - 1),
        .until = lasts ? count : end_of(shift, &shifts->list.items[back], count),
        .settled = shift->until,
        .returned = lasts ? 0 : shifts->list.items[back].until,
        .doubt = shift->doubt,
        .before = shift->before,
        .after = shift->after,
        .usual = up ? before : after,
        .slow = up ? after : before,
    };
}

/* How many values lie in the first share of the launches. A budget times more of those. */
static double count_early(const struct point *const *points, size_t count, double share)
{
    size_t early = 0;

    while (points && (double)(points[early]->launch - points[0]->launch) <
                         share * (double)(points[count - 1]->launch - points[0]->launch))
        early++;
    return greater((double)early, share * (double)count);
}

/* How many of the first shifts are the series settling: any that are over within `start_up` values,
 * and falls that are over early. */
static size_t count_settling(const struct shifts *shifts, size_t count, size_t start_up,
                             const struct point *const *points)
{
    const struct shift *list = shifts->list.items;
    double any_until = lesser((double)start_up, count_early(points, count, START_UP_SHARE));
    double falls_until =
        greater(count_early(points, count, WARMUP_SHARE), lesser(WARMUP_VALUES, (double)count / 3));
    size_t i = 0;
    while (i < shifts->list.count) {
        /* The end of an episode is no warm-up. */
        bool warms_up = !shift_rises(&list[i]) && (i == 0 || list[i].before <= shifts->level);
        if ((double)list[i].until > (warms_up ? falls_until : any_until))
            break;
        i++;
    }
    return i;
}

/* Adds a warm-up if the first `settling` shifts end below the level that the series began at. */
static void add_warmup(const struct shifts *shifts, size_t settling, size_t count,
                       struct episodes *episodes)
{
    const struct shift *list = shifts->list.items;
    if (settling == 0 || list[settling - 1].after >= shifts->level)
        return;
    const struct shift *last = &list[settling - 1];
    double area = 0;
    for (const struct shift *shift = list; shift <= last; shift++)
        area += (greater(shift->before, last->after) - greater(shift->after, last->after)) *
                middle(shift);
    *LIST_ADD(&episodes->list) = (struct episode){
        .kind = FINDING_WARMUP,
        .until = last->until,
        .doubt = last->doubt,
        .before = shifts->level,
        .after = last->after,
        .usual = span_after(shifts, settling - 1, count),
        .slow = span_before(shifts, 0),
        .affected = area / (shifts->level - last->after),
    };
}

/* Of two that begin together, the one that sets out from the other's level comes second. */
static int by_start(const void *left, const void *right)
{
    const struct episode *a = left, *b = right;
    return a->at != b->at ? (a->at > b->at) - (a->at < b->at)
                          : (a->before > b->before) - (a->before < b->before);
}

/* Changes nest like brackets: a shift the other way ends all the open ones that it undoes. */
struct nest {
    struct shifts shifts;
    size_t count, settling; /* values; shifts before the level at which the series settles */
    LIST(size_t) open;
    size_t *origins;  /* by shift: the rise that it is the remainder of, plus 1; or 0 */
    double recovered; /* the lowest level that a lasting fall within a rise has led to */
    struct episodes episodes;
};

/* The innermost, or NULL. */
static const struct shift *open_rise(const struct nest *nest)
{
    for (size_t i = nest->open.count; i-- > 0;)
        if (shift_rises(&nest->shifts.list.items[nest->open.items[i]]))
            return &nest->shifts.list.items[nest->open.items[i]];
    return NULL;
}

/* A fall within a rise is a partial recovery. It is charged for what it takes back, since the rise,
 * and the rise for the rest. */
static double affected_by(struct nest *nest, size_t index, size_t back)
{
    const struct shifts *shifts = &nest->shifts;
    const struct shift *list = shifts->list.items, *shift = &list[index], *rise = open_rise(nest);

    if (shift_rises(shift) || back < shifts->list.count) {
        double most = shift_rises(shift) ? lesser(left_of(shift, nest->recovered), 1) : 1;
        return area_of(shifts, shift, most, (struct span){index, back}, nest->count);
    }
    if (!rise)
        return lesser(middle(shift), MOST_BEFORE_FALL * ((double)nest->count - middle(shift)));
    nest->recovered = lesser(nest->recovered, shift->after);
    return area_of(shifts, &(struct shift){.before = shift->after, .after = shift->before}, 1,
                   (struct span){(size_t)(rise - list), index}, nest->count);
}

/* A rise out of a dip counts from the longest earlier level that was no slowdown. Returns whether
 * anything is left of it. */
static bool rise_past_dip(const struct nest *nest, size_t index, struct episode *rise)
{
    const struct shift *list = nest->shifts.list.items;
    struct span usual = rise->usual;
    double level = rise->before, settled = list[nest->settling].before;

    if (DIP_PARTS * length_of(usual) >= usual.until)
        return true;
    for (size_t i = nest->settling; i < index; i++) {
        double earlier = i == nest->settling ? settled : list[i - 1].after;
        if (length_of(span_before(&nest->shifts, i)) > length_of(usual) &&
            expm1(earlier - settled) < LEAST_CHANGE) {
            usual = span_before(&nest->shifts, i);
            level = earlier;
        }
    }
    if (expm1(level - rise->before) < LEAST_CHANGE)
        return true;
    rise->usual = usual;
    rise->before = level;
    return expm1(rise->after - level) >= LEAST_CHANGE;
}

/* Ends the innermost open change at shift `back`, which may be the count of shifts. */
static const struct shift *close_one(struct nest *nest, size_t back)
{
    size_t index = nest->open.items[--nest->open.count];
    const struct shift *shift = &nest->shifts.list.items[index];
    /* A slowdown that eases for a while is still one slowdown. */
    if (!shift_rises(shift) && open_rise(nest) && back < nest->shifts.list.count)
        return shift;
    struct episode episode = episode_from(&nest->shifts, index, back, nest->count);
    episode.affected = affected_by(nest, index, back);
    size_t origin = nest->origins[index] ? nest->origins[index] - 1 : index;
    if (origin != index) {
        episode.at = nest->shifts.list.items[origin].from;
        episode.usual = span_before(&nest->shifts, origin);
    }
    /* A change that lasts is told at its full size, so what lasts within it sets out from there. */
    bool lasts_within_another = back == nest->shifts.list.count && nest->open.count > 0;
    if (!shift_rises(shift) || lasts_within_another || rise_past_dip(nest, origin, &episode))
        *LIST_ADD(&nest->episodes.list) = episode;
    return shift;
}

static bool stays_slow(const struct shift *change, const struct shift *back)
{
    return shift_rises(change) && expm1(back->after - change->before) >= LEAST_REMAINDER;
}

/* Whether the run stays slow from shift `index` to its end. */
static bool ends_slow(const struct nest *nest, size_t index, const struct shift *change)
{
    const struct shift *list = nest->shifts.list.items;

    for (size_t i = index; i < nest->shifts.list.count; i++)
        if (!stays_slow(change, &list[i]))
            return false;
    return list[index].until + LEAST_VALUES <= nest->count;
}

static bool undoes(const struct nest *nest, size_t index, const struct shift *change)
{
    const struct shift *back = &nest->shifts.list.items[index];

    return shift_rises(change) != shift_rises(back) &&
           left_of(change, back->after) <= SHIFT_LEFT_OVER && !ends_slow(nest, index, change);
}

/* Ends what shift `index` undoes. Returns the outermost of that, or NULL. */
static const struct shift *close_undone(struct nest *nest, size_t index)
{
    const struct shift *ended = NULL;
    for (size_t depth = 0; depth < nest->open.count; depth++)
        if (undoes(nest, index, &nest->shifts.list.items[nest->open.items[depth]]))
            while (nest->open.count > depth)
                ended = close_one(nest, index);
    return ended;
}

/* Whether shift `index` falls from a rise to a level that lasts so many times as long as the
 * rise's own did. */
static bool outlasts(const struct nest *nest, size_t index, const struct shift *rise, size_t times)
{
    const struct shift *fall = &nest->shifts.list.items[index];

    return shift_rises(rise) && !shift_rises(fall) &&
           span_after(&nest->shifts, index, nest->count).until >
               fall->until + times * (fall->until - rise->from);
}

/* Ends the innermost open change if it is a step that began with a spike. Returns it, or NULL. */
static const struct shift *close_spike(struct nest *nest, size_t index)
{
    if (nest->open.count == 0)
        return NULL;
    const struct shift *step = &nest->shifts.list.items[nest->open.items[nest->open.count - 1]];
    return !shift_is_gradual(step, nest->count) && outlasts(nest, index, step, SPIKE_TIMES)
               ? close_one(nest, index)
               : NULL;
}

/* A slowdown can begin with a spike, which says nothing of its size, and beside which it can even
 * look like the old level. The fall that ends the spike is then made into a step from that level.
 * Returns whether it was. */
static bool keep_remainder(struct nest *nest, const struct shift *ended, size_t index)
{
    struct shift *list = nest->shifts.list.items, *fall = &list[index];
    bool remains = left_of(ended, fall->after) > SHIFT_LEFT_OVER
                       ? expm1(fall->after - ended->before) >= LEAST_CHANGE
                       : stays_slow(ended, fall);

    if (!remains || !outlasts(nest, index, ended, 1))
        return false;
    fall->before = ended->before;
    fall->from = fall->until;
    nest->origins[index] =
        nest->origins[ended - list] ? nest->origins[ended - list] : (size_t)(ended - list) + 1;
    return true;
}

struct episodes episodes_after(const struct shifts *shifts, size_t count, size_t start_up,
                               const struct point *const *points)
{
    struct nest nest = {.count = count,
                        .settling = start_up ? count_settling(shifts, count, start_up, points) : 0,
                        .origins = xcalloc(shifts->list.count + 1, sizeof(size_t)),
                        .recovered = INFINITY};
    for (size_t i = 0; i < shifts->list.count; i++)
        *LIST_ADD(&nest.shifts.list) = shifts->list.items[i];
    struct shift *list = nest.shifts.list.items;
    bool returning = false; /* the last shift only ended others */
    add_warmup(shifts, nest.settling, count, &nest.episodes);
    for (size_t i = nest.settling; i < shifts->list.count; i++) {
        const struct shift *ended = close_undone(&nest, i);
        if (!ended)
            ended = close_spike(&nest, i);
        bool overshoots = ended && left_of(ended, list[i].after) < -OVERSHOOT;
        if (overshoots) /* what goes beyond the old level is a change of its own */
            list[i].before = ended->before;
        bool remains = ended && !overshoots && keep_remainder(&nest, ended, i);
        bool goes_on = returning && shift_rises(&list[i]) == shift_rises(&list[i - 1]) &&
                       left_of(&list[i - 1], list[i].after) < 1 / (1 - SHIFT_LEFT_OVER);
        returning = !remains && ((ended && !overshoots) || goes_on);
        if (!returning)
            *LIST_ADD(&nest.open) = i;
    }
    while (nest.open.count)
        close_one(&nest, shifts->list.count);
    free(nest.open.items);
    free(nest.origins);
    free(list);
    if (nest.episodes.list.count > 1)
        qsort(nest.episodes.list.items, nest.episodes.list.count, sizeof(struct episode), by_start);
    return nest.episodes;
}
