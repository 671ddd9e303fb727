/* Subtracts what a usual iteration holds from what a slow one does, and says what grew. */
#ifndef KWATCH_CONTRAST_BREAKDOWN_H
#define KWATCH_CONTRAST_BREAKDOWN_H

#include "analyzer/contrast/host_breakdown.h"
#include "analyzer/contrast/moves.h"
#include "analyzer/model/account.h"
#include "analyzer/model/vocabulary.h"
#include "preload/trace/catalog.h"

enum factor {
    FACTOR_DURATION, /* the same launches take longer */
    FACTOR_SHAPE,    /* the same kernels run in other shapes */
    FACTOR_AMOUNT,   /* more launches, or new kernels beside the old */
    FACTOR_CHOICE,   /* kernels vanished and others came; it takes in the last two */
    FACTOR_SERIAL,   /* less work runs side by side */
    FACTOR_TRANSFER, /* copies and fills take longer, or there are more */
    FACTOR_WAIT,
    FACTOR_HOST,
    FACTOR_COUNT
};

enum {
    USUAL,
    SLOW
};

/* The launches of one shape in a mean iteration of either side. */
struct usage {
    uint32_t name, shape; /* ids that are the same for the same work on both sides */
    enum trace_kind kind;
    double size; /* of a launch: shape_size() */
    double launches[2];
    double pageable[2], pinned[2], legacy[2]; /* those with such a lane; the last NAN if unknown */
    double hidden_ns[2];                      /* of their durations, in which other work ran too */
    double ns[2][METRIC_COUNT];               /* sums over those launches */
    double grown_ns; /* set by breakdown_of(): its part in the main factor */
};

/* All figures are those of one mean iteration. All zeros stands for a contrast of one kernel's
 * launches, in which only their duration grew. */
struct breakdown {
    struct account account[2];
    double ns[FACTOR_COUNT]; /* these add up to the growth of the working time */
    enum factor main;
    double launches[2], shared_launches; /* the last of those kernels that both sides launch */
    double transfers[2], transfer_ns[2]; /* their number, and the sum of their durations */
    size_t gone, come;                   /* kernels that only one side launches, in its loop */
    double thinned_ns;   /* saved by kernels that the slow side launches far less often */
    double preparing_ns; /* of the host's growth: before kernels that have far more to do */
    uint32_t lead[2];    /* the shapes that bear most of the main factor, or TRACE_NO_ID */
    struct move to_pageable, to_legacy_stream;
    struct host_breakdown host; /* left to the caller of breakdown_of() */
};

/* What there is for the host's activities to explain. */
static inline double breakdown_idle_ns(const struct breakdown *breakdown)
{
    return breakdown->ns[FACTOR_HOST] +
           (breakdown->ns[FACTOR_WAIT] > 0 ? breakdown->ns[FACTOR_WAIT] : 0);
}

/* Reorders the usages, by name. */
struct breakdown breakdown_of(const struct account account[2], struct usage *usages, size_t count);

/* Chooses the leads anew, for another main factor. */
void breakdown_choose_leads(struct breakdown *breakdown, struct usage *usages, size_t count);

/* Whether a launch takes so much longer that it must have been given more work. */
bool kernel_has_more_to_do(double usual_ns, double slow_ns);

/* Time that the host loses just before such a kernel, if it is within this factor of what the
 * kernel loses, goes into preparing that work: allocating for it, as a rule. */
#define PREPARING_FACTOR 5

/* In which a factor shows. */
enum metric factor_metric(enum factor factor);

#endif
