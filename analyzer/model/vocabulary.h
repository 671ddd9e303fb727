/* Metrics, kinds of finding and causes, with the names that scripts rely on. */
#ifndef KWATCH_MODEL_VOCABULARY_H
#define KWATCH_MODEL_VOCABULARY_H

#include <stdbool.h>

enum metric {
    METRIC_DURATION, /* a kernel's start to its end */
    METRIC_WAIT,     /* from when it could have started to when it did */
    METRIC_GAP,      /* the device had nothing to run, because the host had not yet called */
    METRIC_COUNT
};

enum finding_kind {
    FINDING_STEP,
    FINDING_DRIFT,
    FINDING_JITTER,
    FINDING_OUTLIERS,
    FINDING_MODES,
    FINDING_WARMUP,
    FINDING_STRAGGLER,
    FINDING_SLOW_CLOCK,
    FINDING_BOTTLENECK,
    FINDING_DEADLINE,
    FINDING_FAILURE,
    FINDING_KIND_COUNT, /* of those that one run can have; the rest are between two runs */
    FINDING_LEVEL = FINDING_KIND_COUNT,
    FINDING_SPREAD,
    FINDING_TAIL,
    FINDING_LAUNCHES,
    FINDING_ADDED,
    FINDING_REMOVED,
    FINDING_REPLACED,
};

enum cause {
    CAUSE_UNEXPLAINED,
    CAUSE_POWER_CAP,
    CAUSE_THERMAL,
    CAUSE_CLOCKS,
    CAUSE_OTHER_PROCESS,
    CAUSE_OVERLAP,
    CAUSE_HOST,
    CAUSE_FIRST_USE,
    CAUSE_WORKLOAD,
    CAUSE_PREDECESSOR,
    CAUSE_TIMER,
    CAUSE_OCCUPANCY,
    CAUSE_CODE,
    CAUSE_KERNEL_CHOICE,
    CAUSE_SERIALIZED,
    CAUSE_TRANSFER,
    CAUSE_PAGE_FAULTS,
    CAUSE_ENVIRONMENT,
    CAUSE_REFUSED, /* of FINDING_FAILURE */
    CAUSE_COUNT
};

/* Which case of a cause it is. */
enum detail {
    DETAIL_NONE,
    DETAIL_STARVED, /* from here to DETAIL_COMPILE: of CAUSE_HOST */
    DETAIL_BLOCKED,
    DETAIL_COMPUTING,
    DETAIL_LAUNCHING,
    DETAIL_INPUT,
    DETAIL_GC,
    DETAIL_GIL,
    DETAIL_SYNC,
    DETAIL_ALLOCATION,
    DETAIL_COMPILE,
    DETAIL_SHAPE,          /* of CAUSE_WORKLOAD */
    DETAIL_ARGUMENT,       /* likewise */
    DETAIL_DEBUG_BUILD,    /* of CAUSE_CODE */
    DETAIL_PAGEABLE,       /* of CAUSE_TRANSFER */
    DETAIL_DEFAULT_STREAM, /* of CAUSE_SERIALIZED, which can also have DETAIL_SYNC */
    DETAIL_COUNT
};

/* A bottleneck, a missed deadline and failed launches say how a run is, and not how its times
 * changed. */
static inline bool finding_kind_is_change(enum finding_kind kind)
{
    return kind != FINDING_BOTTLENECK && kind != FINDING_DEADLINE && kind != FINDING_FAILURE;
}

const char *metric_name(enum metric metric);
const char *finding_kind_name(enum finding_kind kind);
const char *cause_name(enum cause cause);
const char *detail_name(enum detail detail); /* NULL for DETAIL_NONE */

/* Of the details that an activity can have: "garbage collection". */
const char *detail_noun(enum detail detail);

#endif
