#include "analyzer/model/vocabulary.h"

const char *metric_name(enum metric metric)
{
    static const char *const names[METRIC_COUNT] = {
        [METRIC_DURATION] = "duration",
        [METRIC_WAIT] = "wait",
        [METRIC_GAP] = "gap",
    };
    return names[metric];
}

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const names[] = {
        [FINDING_STEP] = "step",
        [FINDING_DRIFT] = "drift",
        [FINDING_JITTER] = "jitter",
        [FINDING_OUTLIERS] = "outliers",
        [FINDING_MODES] = "modes",
        [FINDING_WARMUP] = "warmup",
        [FINDING_STRAGGLER] = "straggler",
        [FINDING_SLOW_CLOCK] = "slow_clock",
        [FINDING_BOTTLENECK] = "bottleneck",
        [FINDING_DEADLINE] = "deadline",
        [FINDING_FAILURE] = "failure",
        [FINDING_LEVEL] = "level",
        [FINDING_SPREAD] = "spread",
        [FINDING_TAIL] = "tail",
        [FINDING_LAUNCHES] = "launches",
        [FINDING_ADDED] = "added",
        [FINDING_REMOVED] = "removed",
        [FINDING_REPLACED] = "replaced",
    };
    return names[kind];
}

const char *cause_name(enum cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_UNEXPLAINED] = "unexplained",
        [CAUSE_POWER_CAP] = "power_cap",
        [CAUSE_THERMAL] = "thermal",
        [CAUSE_CLOCKS] = "clocks",
        [CAUSE_OTHER_PROCESS] = "other_process",
        [CAUSE_OVERLAP] = "overlap",
        [CAUSE_HOST] = "host",
        [CAUSE_FIRST_USE] = "first_use",
        [CAUSE_WORKLOAD] = "workload",
        [CAUSE_PREDECESSOR] = "predecessor",
        [CAUSE_TIMER] = "timer",
        [CAUSE_OCCUPANCY] = "occupancy",
        [CAUSE_CODE] = "code",
        [CAUSE_KERNEL_CHOICE] = "kernel_choice",
        [CAUSE_SERIALIZED] = "serialized",
        [CAUSE_TRANSFER] = "transfer",
        [CAUSE_PAGE_FAULTS] = "page_faults",
        [CAUSE_ENVIRONMENT] = "environment",
        [CAUSE_REFUSED] = "refused",
    };
    return names[cause];
}

const char *detail_name(enum detail detail)
{
    static const char *const names[DETAIL_COUNT] = {
        [DETAIL_STARVED] = "starved",
        [DETAIL_BLOCKED] = "blocked",
        [DETAIL_COMPUTING] = "computing",
        [DETAIL_LAUNCHING] = "launching",
        [DETAIL_INPUT] = "input",
        [DETAIL_GC] = "gc",
        [DETAIL_GIL] = "gil",
        [DETAIL_SYNC] = "sync",
        [DETAIL_ALLOCATION] = "allocation",
        [DETAIL_COMPILE] = "compile",
        [DETAIL_SHAPE] = "shape",
        [DETAIL_PAGEABLE] = "pageable",
        [DETAIL_DEFAULT_STREAM] = "default_stream",
        [DETAIL_ARGUMENT] = "argument",
        [DETAIL_DEBUG_BUILD] = "debug_build",
    };
    return names[detail];
}

const char *detail_noun(enum detail detail)
{
    static const char *const nouns[DETAIL_COUNT] = {
        [DETAIL_BLOCKED] = "sleeping",
        [DETAIL_COMPUTING] = "computing",
        [DETAIL_INPUT] = "loading input",
        [DETAIL_GC] = "garbage collection",
        [DETAIL_GIL] = "waiting for the GIL",
        [DETAIL_SYNC] = "waiting for the device",
        [DETAIL_ALLOCATION] = "allocating and freeing",
        [DETAIL_COMPILE] = "compiling and loading",
    };
    return nouns[detail];
}
