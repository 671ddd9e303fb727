/* The launches that the driver refused, by kernel and error. */
#ifndef KWATCH_MODEL_FAILURES_H
#define KWATCH_MODEL_FAILURES_H

#include "analyzer/base/memory.h"
#include "analyzer/symbols/blame.h"

struct run;

struct failure {
    char *kernel; /* as the driver spells it; empty if it is unknown */
    char *error;
    enum trace_kind kind;
    struct saved_stack *stack; /* or NULL */
    int64_t count, first_ns, last_ns;
    int64_t succeeded; /* launches of that name */
    /* They are few and at the start, as when a library tries out what the device can do. */
    bool is_probe;
    LIST(struct trace_failure) rows; /* until failures_end() */
};

/* All zeros is none. */
struct failures {
    LIST(struct failure) list; /* in the end, the most frequent first */
};

void failures_add(struct failures *failures, const struct trace_batch *batch,
                  const struct trace_catalog *catalog);

/* Sums up those within the run's range, once its launches have been read. */
void failures_end(struct failures *failures, const struct run *run);

/* Adds those of another recording that are no probes. Their moments are not kept apart. */
void failures_merge(struct failures *sum, const struct failures *more);

/* That of the same kernel and error, or NULL. */
const struct failure *failures_find(const struct failures *failures, const struct failure *like);

void failures_free(struct failures *failures);

#endif
