/* The one rule for "the same event". One slowdown shows in many kernels, in several ranks, and in
 * every look at a running program; all who must tell it once ask here. */
#ifndef KWATCH_CONTRAST_EVENT_H
#define KWATCH_CONTRAST_EVENT_H

#include "analyzer/model/vocabulary.h"

#include <stdbool.h>
#include <stdint.h>

#define EVENT_LASTS INT64_MAX

enum {
    EVENT_KERNELS = 16 /* enough for two accounts of one event to have a kernel in common */
};

/* Two events that are compared have their moments on one clock, and their ids from one source. */
struct event {
    enum finding_kind kind;
    enum metric metric;
    enum detail detail; /* DETAIL_NONE where it is not to be compared */
    enum cause cause;
    bool of_program; /* seen in the iterations, which hold every metric */
    bool from_start; /* it was there from the first launch on */

    int64_t earliest_ns, latest_ns; /* it began between these */
    int64_t middle_ns;              /* half of its slow launches came before this */
    int64_t end_ns;                 /* or EVENT_LASTS */
    int64_t occurrences;            /* outliers, or episodes */

    double before_ns, after_ns; /* as in a finding; they give its direction too */
    double lost_ns;
    uint32_t series;                 /* whose levels those are */
    uint32_t kernels[EVENT_KERNELS]; /* the first lost most; 0 ends the list */
};

enum relation {
    RELATION_APART,
    RELATION_SAME,       /* it was seen twice: in two kernels, two ranks or two looks */
    RELATION_RECURRENCE, /* it came again */
    RELATION_STAGE,      /* a level moved further the same way */
    RELATION_PART,       /* a side of the other, within its time */
};

/* What `other` is to `event`, which is the costlier of the two or the one that was known first.
 * Events with different causes are apart, and a common cause joins more than none does. */
enum relation event_relation(const struct event *event, const struct event *other);

bool events_begin_together(const struct event *a, const struct event *b);

/* Whether either names the other's first kernel. Waits, gaps and iterations involve all. */
bool events_share_kernel(const struct event *a, const struct event *b);

/* Whether it is a step or a drift. */
bool event_changes_level(const struct event *event);

#endif
