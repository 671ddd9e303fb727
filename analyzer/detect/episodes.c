#include "analyzer/detect/episodes.h"

#include "analyzer/series/stats.h"

#include <math.h>
#include <stdlib.h>

/* A change has ended once no more than this share of it is left. */
static const double LEFT_OVER = 0.35;

/* A warm-up is over within this share of the launches, or this number if that is under half. */
static const double WARMUP_SHARE = 0.15;
enum {
    WARMUP_LAUNCHES = 10
};

/* The shift that undoes shift `index`, or the count. */
static size_t find_return(const struct shifts *shifts, size_t index)
{
    const struct shift *list = shifts->list.items, *start = &list[index];
    for (size_t i = index + 1; i < shifts->list.count; i++)
        if ((list[i].after - start->before) / (start->after - start->before) <= LEFT_OVER)
            return i;
    return shifts->list.count;
}

/* The values before a shift, and after it, with a little of a slope that has no level beside it. */
static struct span span_before(const struct shifts *shifts, size_t index)
{
    const struct shift *shift = &shifts->list.items[index];
    size_t first = index ? shift[-1].until : 0, part = (shift->until - shift->from) / 8 + 1;
    return (struct span){first, shift->from - first < part ? shift->from + part : shift->from};
}

static struct span span_after(const struct shifts *shifts, size_t index, size_t count)
{
    const struct shift *shift = &shifts->list.items[index];
    size_t end = index + 1 < shifts->list.count ? shift[1].from : count;
    size_t part = (shift->until - shift->from) / 8 + 1;
    return (struct span){
        end - shift->until < part ? shift->until - MIN_OF(part, shift->until) : shift->until, end};
}

static double middle(const struct shift *shift)
{
    return (double)(shift->from + shift->until) / 2;
}

static struct episode episode_from(const struct shifts *shifts, size_t index, size_t back,
                                   size_t count)
{
    const struct shift *shift = &shifts->list.items[index];
    bool lasts = back == shifts->list.count, rises = shift->after > shift->before;
    struct span before = span_before(shifts, index), after = span_after(shifts, index, count);
    struct episode episode = {
        .kind = shift_is_gradual(shift, count) ? FINDING_DRIFT : FINDING_STEP,
        .at = MIN_OF(shift->from, count - 1),
        .until = lasts ? count : shifts->list.items[back].until,
        .doubt = shift->doubt,
        .before = shift->before,
        .after = shift->after,
        .usual = rises ? before : after,
        .slow = rises ? after : before,
    };
    if (!lasts)
        episode.affected = middle(&shifts->list.items[back]) - middle(shift);
    else
        episode.affected = rises ? (double)count - middle(shift) : middle(shift);
    return episode;
}

/* The falls with which the series begins, if they are over early. Returns how many there are. */
static size_t take_warmup(const struct shifts *shifts, size_t count, struct episodes *episodes)
{
    const struct shift *list = shifts->list.items;
    size_t falls = 0;
    size_t early =
        MAX_OF((size_t)(WARMUP_SHARE * (double)count), MIN_OF(WARMUP_LAUNCHES, count / 3));
    double area = 0;
    for (; falls < shifts->list.count && list[falls].after < list[falls].before &&
           list[falls].until <= early;
         falls++)
        area += (list[falls].before - list[falls].after) * middle(&list[falls]);
    if (falls)
        *LIST_ADD(&episodes->list) = (struct episode){
            .kind = FINDING_WARMUP,
            .until = list[falls - 1].until,
            .doubt = list[falls - 1].doubt,
            .before = list[0].before,
            .after = list[falls - 1].after,
            .usual = span_after(shifts, falls - 1, count),
            .slow = span_before(shifts, 0),
            .affected = area / (list[0].before - list[falls - 1].after),
        };
    return falls;
}

struct episodes episodes_of(const struct shifts *shifts, size_t count, bool fresh)
{
    struct episodes episodes = {0};
    bool *ends_one = xcalloc(shifts->list.count + 1, sizeof *ends_one);
    for (size_t i = fresh ? take_warmup(shifts, count, &episodes) : 0; i < shifts->list.count;
         i++) {
        const struct shift *list = shifts->list.items;
        if (ends_one[i])
            continue;
        size_t back = find_return(shifts, i);
        bool rises = list[i].after > list[i].before;
        if (back < shifts->list.count) {
            /* The way back may take several shifts. One that overshoots far is an event too. */
            for (size_t j = back; j > i && (list[j].after > list[j].before) != rises; j--)
                ends_one[j] = true;
            ends_one[back] =
                fabs(list[back].after - list[i].before) < fabs(list[i].after - list[i].before);
        }
        *LIST_ADD(&episodes.list) = episode_from(shifts, i, back, count);
    }
    free(ends_one);
    return episodes;
}
