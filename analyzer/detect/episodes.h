/* Reads shifts as events: a change that starts and later ends is one. */
#ifndef KWATCH_DETECT_EPISODES_H
#define KWATCH_DETECT_EPISODES_H

#include "analyzer/detect/shifts.h"
#include "analyzer/model/series.h"
#include "analyzer/model/vocabulary.h"

struct span {
    size_t from, until; /* indexes of values */
};

struct episode {
    enum finding_kind kind; /* a step, a drift or a warm-up */
    size_t at, until;       /* until is the count of values if it lasts */
    size_t settled;         /* where a drift levels off */
    size_t returned;        /* where the way back ends, or 0 if there is none */
    size_t doubt;
    double before, after;
    struct span usual, slow; /* values that show the two levels */
    double affected;         /* how many values' worth of the difference it cost */
};

struct episodes {
    LIST(struct episode) list;
};

/* Clocks, caches and a simulation's data settle in a program's first moments: within this many
 * launches or this time, whichever is longer. */
enum {
    START_UP_LAUNCHES = 64,
    START_UP_NS = 500000000,
};

/* The usual level is the one that the first `start_up` values lead to. With 0 the series does not
 * begin with the program, and has no warm-up. `points` are those of the values, or NULL if the
 * values are spread evenly. The caller frees list.items. */
struct episodes episodes_after(const struct shifts *shifts, size_t count, size_t start_up,
                               const struct point *const *points);

#endif
