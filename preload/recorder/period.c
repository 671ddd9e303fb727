/* A pair of successive kernels may come many times in an iteration, once in each layer, but its
 * longest absence ends once an iteration. So each pair votes for the distance between the ends of
 * such absences, and the majority wins. What comes only now and then, as logging does, is outvoted.
 */
#include "preload/recorder/period.h"

#include <stdbool.h>

/* A model's step has a few hundred pairs. One that loses its place to another starts afresh. */
#define PLACE_BITS 12
/* Iterations may differ by one part in so many of their launches, as when their sizes vary. */
#define TOLERANCE 8
/* The lead that a period needs, and the most that it keeps, so that a new loop soon takes over. */
#define LEAST_LEAD 4
#define MOST_LEAD 256

/* Launches are numbered modulo 2^32. */
static struct pair {
    uint32_t key;
    uint32_t seen, returned; /* its latest launch, and the latest that ended a long absence */
    uint32_t absence;        /* the length of that one */
} pairs[1 << PLACE_BITS];

static struct {
    const struct kernel *previous;
    uint32_t number;
    uint32_t candidate, lead;
} state;

static _Atomic uint32_t winner;

static bool nearly_reaches(uint32_t launches, uint32_t other)
{
    return launches + other / TOLERANCE >= other;
}

/* Boyer and Moore's majority vote. */
static void vote(uint32_t period)
{
    if (!state.lead ||
        (nearly_reaches(period, state.candidate) && nearly_reaches(state.candidate, period))) {
        state.candidate = period;
        state.lead += state.lead < MOST_LEAD;
    } else {
        state.lead--;
    }
    if (state.lead >= LEAST_LEAD)
        winner = state.candidate;
}

void period_count(const struct kernel *kernel)
{
    uint64_t hash = (3 * (uintptr_t)state.previous + (uintptr_t)kernel + 1) * 0x9e3779b97f4a7c15U;
    struct pair *pair = &pairs[hash >> (64 - PLACE_BITS)];
    uint32_t key = (uint32_t)(hash >> 20), number = ++state.number;

    state.previous = kernel;
    if (pair->key != key || number - pair->returned > LONGEST_PERIOD) {
        *pair = (struct pair){.key = key, .returned = number};
    } else if (nearly_reaches(number - pair->seen, pair->absence)) {
        vote(number - pair->returned);
        pair->returned = number;
        pair->absence = number - pair->seen;
    }
    pair->seen = number;
}

uint32_t period_launches(void)
{
    return winner;
}
