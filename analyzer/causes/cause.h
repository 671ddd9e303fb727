/* The table of causes, and what their tests have to work with. */
#ifndef KWATCH_CAUSES_CAUSE_H
#define KWATCH_CAUSES_CAUSE_H

#include "analyzer/causes/explanation.h"

/* The share from which something is the larger part, or true of the typical launch. */
#define MOST 0.5

/* What is true of so much more of one side's launches than of the other's tells them apart. */
#define TELLS_APART 0.6

/* The cause with the strongest evidence is named; of equals, the first in the table. */
enum strength {
    NO_EVIDENCE,
    COINCIDES, /* something in the surroundings differs */
    POSSIBLE,  /* something differs that may not concern these launches */
    DIRECT,    /* something differs in these launches themselves */
    MEASURED,  /* and it is known to cost time, as much as was lost */
    DECISIVE,  /* all else follows from it */
};

/* One test of one contrast. */
struct inquiry {
    const struct contrast *contrast;
    const float *usual, *slow; /* the readings of its sides */
    enum strength strength;    /* of the result's cause */
    struct explanation result;
    struct sentences argument; /* evidence that is quoted only if that cause is named */
};

/* A test says nothing where its cause does not apply. Otherwise it proposes the cause, or adds a
 * phrase to `ruled_out` or to `unknown`. It may add evidence in any case.
 *
 * A new cause is a file that defines such a test, and a line here. */
#define CAUSE_TESTS(X)    \
    X(test_loading)       \
    X(test_clocks)        \
    X(test_kernel_choice) \
    X(test_pageable)      \
    X(test_serialized)    \
    X(test_page_faults)   \
    X(test_transfer)      \
    X(test_timer)         \
    X(test_warm_up)       \
    X(test_code)          \
    X(test_workload)      \
    X(test_occupancy)     \
    X(test_overlap)       \
    X(test_other_process) \
    X(test_arguments)     \
    X(test_predecessor)   \
    X(test_idle)          \
    X(test_host)          \
    X(test_crowded_cpu)   \
    X(test_environment)

#define X(name) void name(struct inquiry *inquiry);
CAUSE_TESTS(X)
#undef X

/* Copies both texts. */
void propose(struct inquiry *inquiry, enum strength strength, enum cause cause, enum detail detail,
             const char *reason, const char *advice);

#define add_evidence(inquiry, ...) sentences_add(&(inquiry)->result.evidence, __VA_ARGS__)
#define argue(inquiry, ...) sentences_add(&(inquiry)->argument, __VA_ARGS__)
#define rule_out(inquiry, ...) sentences_add(&(inquiry)->result.ruled_out, __VA_ARGS__)
#define leave_open(inquiry, ...) sentences_add(&(inquiry)->result.unknown, __VA_ARGS__)

/* List an attribute, quote it as evidence if it differs, and say whether it does. The first takes
 * over the values. */
bool show(struct inquiry *inquiry, const char *key, const char *label, char *usual, char *slow);
bool show_number(struct inquiry *inquiry, const char *key, const char *label, const char *format,
                 double usual, double slow);

/* The advice that fits the device's maker. */
static inline const char *by_maker(const struct inquiry *inquiry, const char *nvidia,
                                   const char *other)
{
    return inquiry->slow[READING_OTHER_MAKER] > MOST ? other : nvidia;
}

/* The share of the slow side's excess that falls within one kind of span; 0 if none is recorded. */
double excess_in(const struct inquiry *inquiry, enum reading spans);

/* Whether the slow side has such neighbours, and both have launches enough to tell by them. */
bool has_neighbours(const struct contrast *contrast, enum proximity proximity);

/* The share of one side's launches that have a neighbour of the same name as `shape`. */
double neighbour_share(const struct contrast *contrast, int side, enum proximity proximity,
                       uint32_t shape);

const struct trace_shape *neighbour_shape(const struct contrast *contrast, uint32_t shape);

/* Shortened, for the caller to free. */
char *neighbour_name(const struct contrast *contrast, uint32_t shape);

#endif
