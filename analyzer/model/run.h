/* All that the later stages know of one process's recording, gathered in one pass. */
#ifndef KWATCH_MODEL_RUN_H
#define KWATCH_MODEL_RUN_H

#include "analyzer/input/input.h"
#include "analyzer/model/argument_log.h"
#include "analyzer/model/failures.h"
#include "analyzer/model/host_log.h"
#include "analyzer/model/iterations.h"
#include "analyzer/model/node_samples.h"
#include "analyzer/model/ranges.h"
#include "analyzer/model/series.h"
#include "analyzer/symbols/call_sites.h"

/* Batches that can be gone through more than once: a recording, or a window that is in memory. */
struct run_source {
    bool (*read)(const struct run_source *source, struct input_sink sink, struct error *error);
    const void *context;
    struct trace_catalog *catalog; /* of the batches' ids; the caller's, and outlives the run */
};

struct run_source run_source_of(const struct recording *recording, struct trace_catalog *catalog);

/* All zeros reads the whole run. */
struct run_options {
    int64_t from_ns, until_ns; /* from the first launch; until_ns 0 is the end */
    /* For a window into a longer run: moments count from origin_ns, on the trace's clock, and the
     * window's beginning is not taken for the program's start-up. */
    bool resumed;
    int64_t origin_ns;
    int64_t deadline_ns; /* iterations that take longer are counted */
};

/* A part of a run that is worth reading again in full. */
struct focus {
    uint32_t shape;
    int64_t from_ns, until_ns; /* on the trace's clock */
};

struct device {
    struct iterations iterations;
    LIST(struct trace_gpu_sample) samples; /* in order of time; thinned in a run of many hours */
    int64_t launches;                      /* of every kind */
    double passes;                         /* of the program's loop that were timed, roughly */
    int64_t sample_stride, samples_seen;
};

/* The launches of one shape, on all devices. */
struct tally {
    int64_t launches;
    int64_t left_out; /* by the budget */
};

struct run {
    struct run_source source;
    struct run_options options;
    const struct trace_catalog *catalog;

    /* On the trace's clock. Without times in the input, launches are laid end to end. */
    int64_t origin_ns;         /* the first launch of a kernel or a graph */
    int64_t from_ns, until_ns; /* what was read */
    bool has_starts, has_calls;

    int64_t launches[TRACE_KIND_COUNT][TRACE_TIMER_COUNT];
    LIST(struct series) series;  /* in order of first launch; copies, fills and graphs too */
    LIST(struct tally) tallies;  /* by shape */
    LIST(struct device) devices; /* by id */
    LIST(struct trace_host_sample) host_samples; /* by thread, then time */
    LIST(struct trace_lane) launchers;           /* the threads of each stream, up to some dozens */
    LIST(struct trace_span) spans;               /* in order of time */
    struct host_log host_log;
    struct node_samples node_samples;
    struct failures failures;
    struct argument_log argument_log;
    struct call_sites *call_sites;
    struct ranges ranges;
    LIST(struct trace_loss) losses;
    LIST(struct trace_fact) facts;        /* the last value of each key */
    LIST(struct trace_launch) unfinished; /* the first few that never ended */
};

/* On failure there is nothing to free. */
bool run_read(struct run *run, struct run_source source, const struct run_options *options,
              struct error *error);

/* Reads a run's source again, and keeps only the launches in focus. */
bool run_read_closer(struct run *closer, const struct run *run, const struct focus *foci,
                     size_t count, struct error *error);
void run_free(struct run *run);

/* Adds the device if it is new. NULL if the id is past the limit. */
struct device *run_device(struct run *run, int64_t id);

const struct trace_lane *run_lane(const struct run *run, uint32_t lane);
const struct trace_shape *run_shape(const struct run *run, uint32_t shape);
const char *run_shape_name(const struct run *run, uint32_t shape); /* as the driver spells it */

/* Demangled and shortened, for the caller to free. */
char *run_short_name(const struct run *run, uint32_t shape);
char *run_short_string(const struct run *run, uint32_t string);

/* As "grid 16x24x1, block 64x1x1", for the caller to free. */
char *shape_text(const struct trace_shape *shape);

/* Those on which it launched. */
size_t run_device_count(const struct run *run);

/* Its threads, or the bytes of a transfer; NAN if that was not recorded. */
double shape_size(const struct trace_shape *shape);

/* Whether a budget left launches out, so that its accounts are estimates. */
bool run_is_estimated(const struct run *run);

/* Whether it begins with the program's first launch. */
bool run_has_beginning(const struct run *run);

/* Of a device or of TRACE_WHOLE_RUN. NULL and NAN if it was not recorded. */
const char *run_fact(const struct run *run, int64_t device, const char *key);
double run_fact_number(const struct run *run, int64_t device, const char *key);

#endif
