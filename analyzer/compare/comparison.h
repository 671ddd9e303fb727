/* What differs between two runs, as plain data that owns its text. Renderers compute nothing.
 *
 * Kernel names are as the driver spells them. Any text can come from a trace and must be escaped.
 * A figure that is not known is NAN. */
#ifndef KWATCH_COMPARE_COMPARISON_H
#define KWATCH_COMPARE_COMPARISON_H

#include "analyzer/findings/report.h"
#include "analyzer/model/account.h"

/* A row of the table of all kernels. */
struct compared_kernel {
    char *name;
    uint64_t launches[SIDE_COUNT];
    double total_ns[SIDE_COUNT];
    double p50_ns[SIDE_COUNT];
    struct interval ratio; /* of the level */
    /* "slower", "faster", "same", "too_few", "untimed", "spread", "added", "removed", "replaced",
     * "fails" */
    const char *verdict;
};

/* Of several baselines, the counts and times are their means. */
struct compared_run {
    char *input; /* as the user named it */
    size_t processes;
    uint64_t launches, untimed, lost;
    double length_ns; /* from the first launch to the last; of the longest process */
    double kernel_ns;
    struct start_up start_up; /* the longest of each figure, also of several baselines */
};

/* The working time of the same amount of work in both runs. */
struct compared_pace {
    bool known;
    bool of_iterations; /* that amount is an iteration of a loop that both runs have */
    bool changed, tail_changed;
    double count[SIDE_COUNT];           /* of such amounts in each run */
    struct account account[SIDE_COUNT]; /* of a mean one */
    double ns[SIDE_COUNT], worst_ns[SIDE_COUNT];
    double later_ns;       /* of AFTER, where it goes on well past the end of BEFORE; else 0 */
    struct interval ratio; /* of the means */
    double slowdown, tail_slowdown; /* what a gate holds against its limit; NAN if unchanged */
};

enum outcome {
    OUTCOME_FINE,
    OUTCOME_WORSE,
    OUTCOME_UNSURE, /* too little could be compared to say that nothing changed */
};

struct comparison {
    enum outcome outcome;
    char *verdict; /* a sentence or two */
    struct compared_run run[SIDE_COUNT];
    struct compared_pace pace;
    struct interval ratio;                /* of the time of the kernels that both runs have */
    LIST(struct finding) changes;         /* with `two_runs`; most time lost first, gains last */
    struct differences environment;       /* only what differs */
    LIST(struct compared_kernel) kernels; /* most total time first */
    struct sentences notes;               /* what limits this comparison */
};

void comparison_free(struct comparison *comparison);

#endif
