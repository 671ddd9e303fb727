/* A report as plain data, from which renderers compute nothing. It owns all that it points to.
 *
 * Moments count from the run's first launch. TRACE_UNKNOWN stands in an int64_t that has no value,
 * NAN in a floating-point number, NULL in a string. Sentences quote users' names as they are. */
#ifndef KWATCH_FINDINGS_REPORT_H
#define KWATCH_FINDINGS_REPORT_H

#include "analyzer/base/memory.h"
#include "analyzer/base/sentences.h"
#include "analyzer/findings/excerpt.h"
#include "analyzer/findings/two_runs.h"
#include "analyzer/model/iterations.h"
#include "analyzer/model/start_up.h"
#include "analyzer/model/vocabulary.h"
#include "analyzer/symbols/own_frame.h"
#include "preload/trace/records.h"

#include <stdbool.h>

enum {
    SPARKLINE_CELLS = 16,
    HISTOGRAM_BINS = 40,
    WORST_LAUNCHES = 5,
    WORST_ITERATIONS = 5,
    MOST_LATE_LISTED = 100,
    MOST_KERNELS_LISTED = 50, /* of a finding, on a page */
};

struct plot_point {
    int64_t time_ns;
    double value;
};

struct curve {
    const char *name;               /* static, as "duration" or "SM clock" */
    const char *unit;               /* static: "ns", "MHz", "W", "C", "%" or "" */
    LIST(struct plot_point) points; /* in order of time; thinning keeps the extremes */
};

/* Bin i spans low_ns * (high_ns / low_ns) ^ (i / HISTOGRAM_BINS) to the next; the outer bins take
 * all that lies beyond. Counts are launches. Unless `split`, all are in `after`. */
struct histogram {
    double low_ns, high_ns;
    bool split;
    double before[HISTOGRAM_BINS], after[HISTOGRAM_BINS];
};

struct plot_spell {
    int64_t from_ns, until_ns;
};

struct plot_mark {
    struct plot_point point;
    char *kernel; /* shortened: what ended the idle time, or was slow in the iteration; or NULL */
};

/* One kernel's course over time. With no points in `course` there is nothing to draw. */
struct plot {
    struct curve course;
    LIST(struct curve) evidence; /* on the same time axis, the most telling first */
    struct histogram histogram;
    LIST(struct plot_spell) spells; /* of a finding that came more than once, in order */
    LIST(struct plot_mark) marks;   /* a finding's worst, the worst first */
};

/* The account of whole iterations that follow each other. */
struct account_period {
    int64_t from_ns, until_ns;
    struct account account;
};

struct host_stack {
    char *kernel; /* shortened: the one that was being launched; NULL for a copy */
    int64_t at_ns;
    int64_t stall_ns; /* before that launch; 0 for an ordinary launch, or an activity */
    struct stack_lines lines;
};

struct worst_launch {
    char *kernel; /* shortened */
    int64_t at_ns, at_launch, value_ns, usual_ns;
};

struct slow_iteration {
    int64_t number; /* from 0; unknown for work between iterations */
    int64_t at_ns, ns;
    char *range; /* the NVTX range of its first kernel */
};

struct slow_iterations {
    LIST(struct slow_iteration) list; /* the slowest first */
};

/* What bears a change in the replays of a graph, which were timed as a whole. */
struct finding_node {
    char *kernel, *graph;       /* demangled */
    int64_t place;              /* among the graph's kernels, from 1; unknown for several */
    int64_t launches;           /* of the kernel in a replay that are meant: one, or all */
    double before_ns, after_ns; /* of those together */
};

struct finding {
    enum finding_kind kind;
    enum metric metric;
    enum cause cause;
    enum detail detail;
    LIST(char *) kernels; /* as the driver spells them; the first lost most */
    int device;
    uint32_t shape;   /* that the figures describe, in the catalog of the run */
    char *process;    /* in a report of several processes, whose it is, as "rank 3" */
    size_t recording; /* the same, as an index; the finding's moments are that process's */

    int64_t lost_ns;
    double lost_share; /* of the run's time */
    int64_t at_ns, at_launch;
    int64_t until_ns, until_launch; /* unknown if it lasts */
    bool has_onset;                 /* it began within the run, and was not there from the start */
    int64_t period_ns;              /* of outliers that have one */
    int64_t occurrences;            /* outliers, or the episodes of a step that comes and goes */
    double rate;                    /* the share of launches that are outliers, or in a slow mode */

    /* Of the first kernel. Levels for a step, a drift or a warm-up; widths (p10 to p90) for jitter
     * that sets in, and p10 and p90 for jitter from the start; usual and slow for the rest. */
    double before_ns, after_ns, ratio;
    bool of_program; /* those figures, the sparkline and the plot are of iterations instead */
    struct account account[2]; /* of a mean iteration, before and after; all zeros if not known */
    double sparkline[SPARKLINE_CELLS]; /* ns, over the whole run; NAN where it did not run */

    char *headline; /* "Slower from 2.00 s to the end: the power cap lowered the clock" */
    char *change;   /* "1.37 ms -> 1.58 ms (+15%)", to follow the first kernel's name */
    struct sentences evidence;  /* each a whole sentence */
    struct sentences ruled_out; /* each a phrase, as "another process" */
    struct sentences unknown;   /* each a phrase, as "clocks (not recorded)" */
    char *advice;               /* what to try, as "check the limit with ..." */
    char *error;                /* of launches that fail, as its API names it */
    char *range;                /* the NVTX range */
    char *call_site;            /* the app's own frame */
    const char *site_label;     /* what happens there; NULL if it is the launch */
    double explained; /* the share of the host's lost time that its detail explains, or NAN */
    LIST(struct worst_launch) worst;
    struct slow_iterations worst_iterations;
    struct plot plot;
    LIST(struct host_stack) stacks; /* only with plots, like the next */
    struct excerpts examples;
    struct two_runs *two_runs; /* only in a comparison */
    /* Or NULL. Its kernel is then the first, and the figures are those of the second, a graph. */
    struct finding_node *node;
};

static inline const char *finding_site_label(const struct finding *finding)
{
    return finding->site_label ? finding->site_label : "Launched from";
}

/* The time of an iteration before (0) or after (1); 0 if it is not known. */
static inline double finding_iteration_ns(const struct finding *finding, int side)
{
    return account_working_ns(&finding->account[side]);
}

/* One thing that the host does in a mean iteration. */
struct report_activity {
    enum detail detail;
    char *name; /* of the function, the system call or the tool; or NULL */
    char *call_site;
    double ns, calls; /* the last is NAN if it was sampled */
};

/* The program's main loop. Its times leave out rest, kwatch's own time and the start-up. */
struct report_iterations {
    int64_t count; /* 0 without a loop; then the rest means nothing */
    int64_t min_ns, p50_ns, p99_ns, max_ns;
    double first_ns, last_ns; /* the means of the run's first and last quarter, or NAN */
    enum pacing pacing;
    double period_ns;  /* of a clock */
    double rest_ratio; /* of the last quarter's rest to the first's, or NAN */
    struct account mean;
    LIST(struct report_activity) host; /* the longest first */
    struct slow_iterations worst;
    double sparkline[SPARKLINE_CELLS];
    struct plot plot;
    LIST(struct account_period) periods; /* only with plots, and also without a loop */
    struct excerpts examples;            /* the median iteration and the slowest */
};

struct report_range {
    int64_t total_ns;
    char *name;
    int64_t count, p50_ns, p99_ns, max_ns;
};

/* The copies of one direction and about one size. */
struct report_copies {
    int64_t total_ns;
    char *name; /* as "HtoD" */
    uint64_t least_bytes, most_bytes;
    int64_t count;
    double bytes, gb_per_s;
};

/* One launch shape of a kernel on one device. */
struct report_shape {
    char *text; /* "grid 16x24x1, block 64x1x1" */
    int device;
    int64_t launches, total_ns, p10_ns, p50_ns, p90_ns, p99_ns;
};

/* A live report has percentiles for only so many kernels, the costliest, and no sparklines.
 * Each is a time series that a Prometheus server must keep. */
#define LIVE_KERNELS_MEASURED 10

/* The launches of one name. */
struct report_kernel {
    char *name;           /* as the driver spells it */
    enum trace_kind kind; /* TRACE_KERNEL or TRACE_GRAPH; in `transfers`, the other two */
    int64_t launches, timed;
    int64_t total_ns;                       /* scaled up for the launches that a budget left out */
    double share;                           /* of all kernels' and graphs' time */
    int64_t min_ns, p50_ns, p99_ns, max_ns; /* unknown if none was timed */
    float percentiles[101];                 /* ns, from 0 to 100: for merging tables */
    double sparkline[SPARKLINE_CELLS];      /* as in a finding */
    /* Only for the kernels that report_options asks for: */
    struct plot *plot;
    LIST(struct report_shape) shapes; /* by falling time */
    char *call_site;
};

struct report_fact {
    int device; /* or TRACE_WHOLE_RUN */
    char *key, *value;
};

struct report_unfinished {
    char *kernel; /* as the driver spells it */
    int64_t called_ns;
};

enum build_note {
    BUILD_NOTE_DEBUG,
    BUILD_NOTE_PTX,
    BUILD_NOTE_COUNT
};

struct report {
    int64_t launches;                    /* of kernels, timed or not */
    unsigned timers;                     /* a bit for each that a kernel or a replay has */
    int64_t by_timer[TRACE_TIMER_COUNT]; /* the same, by timer or by reason for having none */
    int64_t untimed;
    int64_t lost, lost_by_reason[TRACE_LOSS_REASON_COUNT];
    bool is_damaged;      /* launches may be missing, though `lost` cannot count them */
    int unreadable_files; /* of the run, and left out */
    int64_t graph_replays, copies, fills;
    double timed_share; /* of launches and replays, leaving out kernels timed as part of a replay */
    bool scaled;        /* totals and costs are scaled up from that share */

    int64_t from_ns, until_ns;        /* what the report covers */
    int64_t kernel_ns;                /* the sum of the table's totals */
    int64_t busy_ns, wait_ns, gap_ns; /* summed over devices; unknown without the times for them */
    struct account account;           /* likewise; all zeros without the times for it */
    struct report_iterations iterations;
    int devices, processes;

    struct start_up start_up; /* of several processes, the longest of each figure */
    double debug_share;       /* of the kernel time, likewise; NAN if builds were not recorded */
    char *build_notes[BUILD_NOTE_COUNT]; /* or NULL; of one process, whose notes have them too */

    bool narrowed;      /* to the findings of some kernels, which say nothing of the rest */
    bool too_few;       /* no kernel has enough timed launches to tell */
    double sensitivity; /* the least lasting change that the costliest kernel would show, or NAN */
    char *verdict;      /* the pace, and as "2 findings cost 0.41 s (8% of the run)." */
    struct sentences notes; /* what limits the report: holes, a change of timer, too few launches */

    LIST(struct finding) findings;         /* by falling lost_ns */
    LIST(struct report_kernel) kernels;    /* by falling total_ns; graph replays too */
    LIST(struct report_kernel) transfers;  /* copies and fills, likewise */
    LIST(struct report_copies) copy_sizes; /* by falling total_ns */
    LIST(struct report_range) ranges;      /* likewise */
    LIST(struct report_fact) facts;
    LIST(struct report_unfinished) unfinished; /* kernels not seen to end; the notes say so too */
};

/* A finding with every number unknown, for those who make their own. */
struct finding finding_blank(enum finding_kind kind, enum metric metric, enum cause cause);

#define REPORT_MOST_UNFINISHED 8

/* False if the report already names that kernel, or as many as it may. */
bool report_add_unfinished(struct report *report, const char *kernel, int64_t called_ns);

/* Adds them to the row of their name and size. The name is copied. */
void report_add_copies(struct report *report, const struct report_copies *copies);

/* Ranks findings and kernels, and sets the kernels' shares, kernel_ns and the verdict. Call it
 * again after merging reports or adding a finding. */
void report_conclude(struct report *report);

void slow_iterations_free(struct slow_iterations *worst);
void finding_free(struct finding *finding);
void report_kernel_free(struct report_kernel *kernel);
void report_free(struct report *report);

#endif
