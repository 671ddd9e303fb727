/* Under what conditions some launches ran: all that can explain their time but the time itself.
 * It is plain data, which outlives the run that it was read from. */
#ifndef KWATCH_CONTRAST_CONDITIONS_H
#define KWATCH_CONTRAST_CONDITIONS_H

#include "analyzer/contrast/occupancy.h"
#include "analyzer/model/run.h"

/* The shortest time slice that a GPU, or a host's scheduler, gives to another process. */
#define LEAST_SLICE_NS 300e3

/* No governor lowers a clock in a shorter pause. */
#define LEAST_PAUSE_NS 2e6

/* NAN where not recorded. */
enum reading {
    /* The device: */
    READING_ON_CPU,      /* 1 if it is the host's own processor */
    READING_OTHER_MAKER, /* 1 if it is known not to be NVIDIA's, whose tools then do not apply */
    READING_POWER_LIMIT_W,

    /* The period from the first of the launches to the last: */
    READING_PERIOD_NS,
    READING_LOWEST_MHZ, /* of the SM clock, in and around it */
    READING_HIGHEST_MHZ,
    READING_LONG_WAITS,   /* the share of it in which launches waited for a time slice or longer */
    READING_LONG_WAIT_NS, /* the median of those waits, if there are several */
    READING_SLICED,       /* 1 if they gather at a few values */
    READING_TRANSFERS,    /* 1 if the run has any */

    /* Means of the device's samples during the launches, as in a gpu_state: */
    READING_SM_MHZ,
    READING_MEM_MHZ,
    READING_TEMP_C,
    READING_POWER_W,
    READING_PROCESSES,
    READING_POWER_CAPPED,
    READING_TOO_HOT,
    READING_BRAKED,
    READING_CLOCK_SET,
    READING_STARTING_MHZ, /* the SM clock as they began, which is that of the pause before */

    /* Shares of the launching thread's time: */
    READING_COMPUTING,
    READING_RUN_QUEUE,
    READING_THROTTLED,
    READING_LATE, /* the share of that same time which the launches' waits or gaps took */

    /* Shares of the launches' time, in the metric that was asked for: */
    READING_COMPILING,
    READING_LOADING,
    READING_IN_CALL,     /* a slow launch call had not returned */
    READING_IN_RECORDER, /* kwatch held the program up */

    /* The launches: */
    READING_SIZE,    /* threads, or bytes for a copy */
    READING_SKEW,    /* the mean duration over the median */
    READING_GAP_NS,  /* the median */
    READING_OVERLAP, /* the share of their time in which other work ran too */
    /* and shares of them: */
    READING_BESIDE_WORK,
    READING_BESIDE_TRANSFER,
    READING_AFTER_PAUSE,
    READING_FIRST,    /* the first launch of its kernel */
    READING_PAGEABLE, /* by their host memory; both are 0 where it is unknown */
    READING_PINNED,
    READING_LEGACY_STREAM,
    READING_BY_EVENTS,
    READING_BY_OPENCL,
    READING_EXPOSED, /* timed by events on an idle stream */
    READING_IMPORTED,
    READING_LEFT_OUT, /* by a budget */
    READING_COUNT
};

enum proximity {
    PRECEDED_BY,
    OVERLAPPED_BY,
    PROXIMITY_COUNT
};

/* The launches' commonest neighbours; more than three are each too rare to be a cause. */
#define NEIGHBOURS 3

struct neighbour {
    uint32_t shape;    /* its commonest, in the run's catalog */
    float share;       /* of the launches; 0 if there is no such neighbour */
    float shape_share; /* likewise, of those that had it in that shape */
};

/* All zeros is that of no launches. */
struct conditions {
    double weight; /* their time */
    double launches;
    float reading[READING_COUNT];
    /* Of the costliest among them: */
    double heaviest;
    struct trace_shape shape;
    uint64_t changed_arguments; /* a mask of those whose numbers changed at some time of the run */
    struct sm_limits sm;
    uint32_t sm_count;
    struct neighbour neighbours[PROXIMITY_COUNT][NEIGHBOURS]; /* the commonest first */
};

/* Of a device in a period, with nothing known of any launches. */
struct conditions conditions_of_period(const struct run *run, uint32_t device, int64_t from_ns,
                                       int64_t until_ns);

/* Of a few hundred launches at most, in order of time, which are like those of a series. */
struct conditions conditions_of_launches(const struct run *run, const struct series *series,
                                         const struct point *const *points, size_t count,
                                         enum metric metric);

/* Of all a series' launches. `period` is that of its device in the whole run. */
struct conditions conditions_of_series(const struct run *run, const struct series *series,
                                       const struct conditions *period);

void conditions_set_shape(struct conditions *conditions, const struct trace_shape *shape);
void conditions_add(struct conditions *sum, const struct conditions *more, double weight);

/* The second less the first; NAN unless both are known. */
double conditions_growth(const struct conditions conditions[2], enum reading reading);

#endif
