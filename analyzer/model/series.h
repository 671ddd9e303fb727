/* The launches of one shape on one device under one timer, in bounded memory.
 *
 * A short series keeps every launch. A long one keeps an even random sample, and beside it the
 * launches that stood out, each with a weight that says how many it stands for. */
#ifndef KWATCH_MODEL_SERIES_H
#define KWATCH_MODEL_SERIES_H

#include "analyzer/base/memory.h"
#include "analyzer/model/stats.h"
#include "analyzer/model/vocabulary.h"
#include "preload/trace/catalog.h"

#include <math.h>
#include <stdbool.h>

/* One timed launch, with what surrounded it. */
struct point {
    int64_t start_ns;       /* on the trace's clock */
    int64_t launch;         /* counts the launches of this name, timed or not, from 0 */
    float ns[METRIC_COUNT]; /* wait and gap are NAN where they cannot be known */
    float lead_ns;          /* from its call to its start; 0 if that is not known */
    float excess_ns;        /* by how much it stood out among its neighbours */
    float skew; /* under a budget, its part of the run was timed so much less than the whole */
    uint32_t ordinal; /* counts the launches of this shape on this device, and wraps */
    uint32_t lane;
    uint32_t previous; /* the shape that started before it on the device, or TRACE_NO_ID */
    uint32_t beside;   /* the shape that it overlapped most, or TRACE_NO_ID */
    uint32_t sizes;    /* a hash of the shapes before it on its stream: the size of the work */
    uint16_t context;  /* a hash of the names before it on its stream: its place in the loop */
    uint8_t overlap;   /* the percentage of its duration in which other work ran too */
    bool sampled : 1;  /* part of the even sample */
    bool queued : 1;   /* it was called well before the work ahead of it on its stream had ended */
};

/* In a graph, the low bits of the context are the hash. The others count the launches of the shape
 * in the replay, which tells one layer from the next. */
enum {
    NODE_HASH_BITS = 6
};

static inline unsigned context_node_number(uint16_t context)
{
    return (context >> NODE_HASH_BITS) + 1;
}

/* As much of a launch as shows the program's loop. */
struct beat {
    uint32_t ordinal;
    float duration_ns;
    uint32_t sizes;
    uint16_t context;
};

/* The recent ceiling of a value: the lower of the maxima of the last two blocks of launches. */
struct envelope {
    float block, last_block, fence;
};

struct series {
    uint32_t shape, device;
    enum trace_timer timer; /* never TRACE_UNTIMED_* */
    int64_t timed, total_ns, min_ns, max_ns, last_start_ns, last_end_ns;
    bool is_disordered;      /* some launch was added after one that started later */
    int64_t launches_before; /* on its device, before its first */
    double scale;            /* launches for each timed one: above 1 under a budget */
    double scaled_ns;        /* the total of all launches, timed or not */
    uint32_t stride;         /* the even sample holds one timed launch in this many */
    float longest_idle_ns;
    float certain_excess_ns;   /* a launch that stands out by this much is always kept */
    LIST(struct point) points; /* in order of start */
    LIST(struct beat) excerpt; /* consecutive launches, from before it was first thinned */
    struct envelope duration, idle;
};

enum {
    SERIES_EXCERPT = 1024
};

struct series series_blank(uint32_t shape, uint32_t device, enum trace_timer timer);
void series_free(struct series *series);

/* Counts the launch, and keeps its point if it is sampled or stands out. True if it was kept. */
bool series_add(struct series *series, const struct point *point, int64_t duration_ns);

/* Drops points until there are fewer than `limit`. */
void series_thin(struct series *series, size_t limit);

/* How many timed launches a point stands for, in a sum over all the points, had they been timed
 * evenly. */
static inline double series_weight(const struct series *series, const struct point *point)
{
    double chance = greater(1.0 / series->stride, point->excess_ns / series->certain_excess_ns);
    return point->skew / lesser(chance, 1);
}

static inline int64_t point_end_ns(const struct point *point)
{
    return point->start_ns + (int64_t)point->ns[METRIC_DURATION];
}

static inline int64_t point_call_ns(const struct point *point)
{
    return point->start_ns - (int64_t)point->lead_ns;
}

static inline struct beat point_beat(const struct point *point)
{
    return (struct beat){point->ordinal, point->ns[METRIC_DURATION], point->sizes, point->context};
}

/* The time for which the device was idle before the launch, or NAN. After an estimated launch the
 * wait is not known, but a device that was idle at the call stayed so until the start. */
static inline float point_idle_ns(const struct point *point)
{
    float wait_ns = point->ns[METRIC_WAIT], gap_ns = point->ns[METRIC_GAP];

    return gap_ns + (isnan(wait_ns) && gap_ns > 0 ? point->lead_ns : wait_ns);
}

/* The index of the first point that starts at or after a moment. */
size_t series_find(const struct series *series, int64_t time_ns);

/* Leaves out what is unknown. NAN if that is all. */
double points_quantile(const struct point *const *points, size_t count, enum metric metric,
                       double share);

/* Copies a metric of the even sample, in order of time, leaving out NANs. The caller frees it. */
float *series_values(const struct series *series, enum metric metric, size_t *count);

#endif
