/* Both tests are Fisher's: if a value's sightings fell on the samples at random, the chance that
 * all `count` of them would fall within one run of `n` samples, and none in `m` others, is
 * C(n, count) / C(n + m, count). */
#include "preload/arguments/values.h"

#include <stddef.h>

/* A value that was in every sample has gone after 12 without it if there were 8, and after 3 if
 * there were 100. A lower bar would be met by chance every few seconds in a model's step. */
#define CHANGE_CHANCE 1e-5
/* A slow counter repeats each of its values a few times. */
#define LEAST_SIGHTINGS 6
/* A value that has not been shown to be new by then was only rare. */
#define MOST_NEW_SIGHTINGS 32
/* The moment of a change reaches as far as the value could have been missed with this chance, which
 * takes three of its usual gaps. */
#define MISSED_CHANCE 0.05
#define MISSED_GAPS 3

void values_begin(struct values *values, struct sighting latest, uint64_t samples)
{
    values->samples = samples;
    values->kept[0] = (struct value){.value = latest.value,
                                     .is_address = latest.is_address,
                                     .count = samples,
                                     .last = samples - 1,
                                     .went = {latest.ns, latest.ns},
                                     .chance = 1};
}

static bool has_gone(struct value *value, uint64_t sample, int64_t ns)
{
    double since_first = (double)(sample - value->first + 1);

    if (value->chance > MISSED_CHANCE)
        value->went.until_ns = ns;
    value->chance *= 1 - (double)value->count / since_first;
    return value->count >= LEAST_SIGHTINGS && value->chance < CHANGE_CHANCE;
}

static bool has_come(const struct value *value)
{
    double since_first = (double)(value->last - value->first + 1), chance = 1;

    if (!value->absent || value->count < LEAST_SIGHTINGS || value->count > MOST_NEW_SIGHTINGS)
        return false;
    for (uint64_t i = 0; i < value->count; i++)
        chance *= (since_first - (double)i) / (since_first + (double)value->absent - (double)i);
    return chance < CHANGE_CHANCE;
}

static struct moment moment_of_coming(const struct value *value, int64_t now_ns)
{
    bool takes_turns = value->count <= value->last - value->first;
    int64_t gap_ns =
        takes_turns ? (now_ns - value->came.until_ns) / (int64_t)(value->count - 1) : 0;

    return (struct moment){value->came.from_ns - MISSED_GAPS * gap_ns, value->came.until_ns};
}

/* The value's own place, or else that of the rarest and then the oldest, which is given to it. */
static struct value *place_for(struct values *values, struct sighting sighting)
{
    struct value *rarest = values->kept;

    for (struct value *value = values->kept; value < values->kept + KEPT_VALUES; value++) {
        if (value->count && value->value == sighting.value)
            return value;
        if (value->count < rarest->count ||
            (value->count == rarest->count && value->last < rarest->last))
            rarest = value;
    }
    if (rarest->count && rarest->last >= values->complete_since)
        values->complete_since = rarest->last + 1;
    *rarest = (struct value){.value = sighting.value,
                             .is_address = sighting.is_address,
                             .first = values->samples,
                             .absent = values->samples - values->complete_since,
                             .came = {sighting.previous_ns, sighting.ns}};
    return rarest;
}

bool values_add(struct values *values, struct sighting sighting, struct value_change *change)
{
    struct value *seen = place_for(values, sighting);
    uint64_t sample = values->samples++;
    bool has_changed = false;

    seen->count++;
    seen->last = sample;
    seen->went = (struct moment){sighting.ns, sighting.ns};
    seen->chance = 1;
    if (has_come(seen)) {
        *change = (struct value_change){moment_of_coming(seen, sighting.ns), seen->is_address};
        seen->absent = 0;
        has_changed = true;
    }
    /* Of two changes at once, the second is told at the next sample. */
    for (struct value *value = values->kept; value < values->kept + KEPT_VALUES; value++) {
        if (value == seen || !value->count || !has_gone(value, sample, sighting.ns) || has_changed)
            continue;
        *change = (struct value_change){value->went, value->is_address};
        if (value->last >= values->complete_since)
            values->complete_since = value->last + 1;
        value->count = 0;
        has_changed = true;
    }
    return has_changed;
}
