/* Tells when one word of a kernel's arguments changes for good.
 *
 * It keeps the word's commonest values. A change is a usual value that stays away, or a new one
 * that keeps coming, for longer than chance explains. So values that take turns are no change, and
 * a counter, whose values never become usual, has none either. */
#ifndef KWATCH_ARGUMENTS_VALUES_H
#define KWATCH_ARGUMENTS_VALUES_H

#include <stdbool.h>
#include <stdint.h>

/* A word with more values is judged by those that are kept. */
#define KEPT_VALUES 6

/* Two times between which something happened. */
struct moment {
    int64_t from_ns, until_ns;
};

/* The word in one sample. */
struct sighting {
    uint32_t value;
    bool is_address;
    int64_t ns, previous_ns; /* the times of this sample and of the one before */
};

struct value_change {
    struct moment moment;
    bool is_address;
};

struct value {
    uint32_t value;
    bool is_address;
    uint64_t count;       /* of its sightings; 0 in a free place */
    uint64_t first, last; /* the numbers of the samples */
    uint64_t absent;      /* from so many samples before the first; 0 once it is no longer new */
    struct moment came, went;
    double chance; /* that it would stay away for as long as it has */
};

struct values {
    uint64_t samples;
    uint64_t complete_since; /* the sample after the last that had a value which is not kept */
    struct value kept[KEPT_VALUES];
};

/* For a word that has had one value in so many samples. `values` is all zeros. */
void values_begin(struct values *values, struct sighting latest, uint64_t samples);

/* True if this sample completes the evidence of a change, which lies some samples back. */
bool values_add(struct values *values, struct sighting sighting, struct value_change *change);

#endif
