/* The launches of one shape on one device under one timer, in bounded memory.
 *
 * A short series keeps every launch. A long one keeps an even random sample, and beside it the
 * launches that stood out, each with a weight that says how many it stands for. */
#ifndef KWATCH_SERIES_SERIES_H
#define KWATCH_SERIES_SERIES_H

#include "analyzer/base/memory.h"
#include "analyzer/series/vocabulary.h"
#include "preload/trace/catalog.h"

#include <stdbool.h>

/* One timed launch, with what surrounded it. */
struct point {
    int64_t start_ns;       /* on the trace's clock */
    int64_t launch;         /* counts the launches of this name, timed or not, from 0 */
    float ns[METRIC_COUNT]; /* wait and gap are NAN where they cannot be known */
    float excess_ns;        /* by how much it stood out among its neighbours */
    uint32_t ordinal;       /* counts the launches of this shape on this device, and wraps */
    uint32_t lane;
    uint32_t previous; /* the shape that started before it on the device, or TRACE_NO_ID */
    uint32_t beside;   /* the shape that it overlapped most, or TRACE_NO_ID */
    uint16_t context;  /* a hash of the names before it on its stream: its place in the loop */
    uint8_t overlap;   /* the percentage of its duration in which other work ran too */
    bool sampled;      /* part of the even sample */
    float weight;      /* timed launches that it stands for, among all the points */
};

struct series {
    uint32_t shape, device;
    enum trace_timer timer; /* never TRACE_UNTIMED_* */
    int64_t timed, total_ns, min_ns, max_ns;
    double scale;              /* launches for each timed one: above 1 under a budget */
    uint32_t stride;           /* the even sample holds one timed launch in this many */
    LIST(struct point) points; /* in order of start */
};

/* Copies a metric of the even sample, in order of time, leaving out NANs. The caller frees it. */
float *series_values(const struct series *series, enum metric metric, size_t *count);

/* The shape that most often ran just before this one, or TRACE_NO_ID. */
uint32_t series_usual_previous(const struct series *series);

#endif
