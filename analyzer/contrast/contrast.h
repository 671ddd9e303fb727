/* Two sets of launches or iterations, the usual and the slow, with all the evidence of each. Every
 * command makes one for what it found, and asks for its cause. */
#ifndef KWATCH_CONTRAST_CONTRAST_H
#define KWATCH_CONTRAST_CONTRAST_H

#include "analyzer/contrast/argument_evidence.h"
#include "analyzer/contrast/breakdown.h"
#include "analyzer/contrast/conditions.h"
#include "analyzer/contrast/differences.h"

/* How the slow side lies in time. */
enum extent {
    EXTENT_SCATTERED, /* among the usual one */
    EXTENT_EPISODE,   /* together, and it ends */
    EXTENT_LASTING,   /* together, to the end of the run */
    EXTENT_APART,     /* in another run or process */
};

/* Arrays of two are indexed by USUAL and SLOW. */
struct contrast {
    enum finding_kind kind;
    enum metric metric;
    enum extent extent;
    bool slow_first; /* time was gained, and evidence reads from the slow side to the usual one */
    bool is_partial; /* of two runs: only a part of the slow one differs */

    double ns[2];              /* of a launch, in the metric */
    struct interval ratio;     /* slow over usual */
    struct conditions side[2]; /* the usual one may have no launches */
    struct breakdown breakdown;
    struct argument_evidence arguments;

    const struct trace_catalog *catalog;   /* of the neighbours' shapes; NULL if they have none */
    const struct differences *environment; /* from before to after; NULL within one run */
    bool at_first_use;                     /* the run begins where the program did */
    double allocations;  /* calls that allocate or free, in an iteration of a drift */
    size_t rare_kernels; /* that seldom run, and ran as a step began */
};

static inline double contrast_excess_ns(const struct contrast *contrast)
{
    return contrast->ns[SLOW] - contrast->ns[USUAL];
}

static inline double contrast_growth(const struct contrast *contrast, enum reading reading)
{
    return conditions_growth(contrast->side, reading);
}

/* Whether it is the same kernels that take longer, in their old shapes or in others. */
static inline bool contrast_of_kernels(const struct contrast *contrast)
{
    return contrast->metric == METRIC_DURATION && (contrast->breakdown.main == FACTOR_DURATION ||
                                                   contrast->breakdown.main == FACTOR_SHAPE);
}

#endif
