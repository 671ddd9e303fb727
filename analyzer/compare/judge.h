/* The state of one comparison, and its stages in their order. */
#ifndef KWATCH_COMPARE_JUDGE_H
#define KWATCH_COMPARE_JUDGE_H

#include "analyzer/compare/pace.h"
#include "analyzer/compare/work.h"
#include "analyzer/findings/analyze.h"

/* Of the working time: a change that is smaller fails no gate, and work that came or went is no
 * change, since counts vary with data and with timing. */
#define LEAST_WEIGHT 0.01

struct judge {
    const struct digest *digest; /* before and after */
    struct yardstick yardstick;
    struct report_options options;
    struct comparison *comparison;

    struct work all; /* of the kernels that both runs have */
    double lost_ns;  /* over AFTER: by its pace, or without one by those kernels */
    bool changed;    /* that loss is beyond the noise */

    const struct digest_kernel *lucky; /* that slow episodes keep from being a change, or NULL */
    double luck_ns;
    bool replaced_alike; /* other kernels do the work, in about the same time */
    int64_t failed;      /* launches of AFTER, of a kind that fails far less in BEFORE */
};

/* Fills the table, and adds the changes of kernels that both runs have. */
void judge_kernels(struct judge *judge);

/* Adds the changes that are no one kernel's. */
void judge_program(struct judge *judge, const struct slow_tail *tail);

/* Makes one change of one event, and each cost what the program lost by it. */
void settle_costs(struct judge *judge);

/* Puts first the launches that fail in AFTER, and then leaves out what it gained. */
void judge_failures(struct judge *judge);

/* Adds the notes and the verdict. */
void conclude(struct judge *judge);

/* Of the working time of AFTER. */
static inline double judge_share(const struct judge *judge, double ns)
{
    return ns / (judge->digest[AFTER].working_ns + 1);
}

/* Whether most of the kernel time of AFTER is in kernels that both runs timed. */
static inline bool judge_compared_enough(const struct judge *judge)
{
    return 2 * judge->all.total_ns[AFTER] >= judge->digest[AFTER].totals.kernel_ns;
}

#endif
