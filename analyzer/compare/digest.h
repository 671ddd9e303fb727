/* What comparing needs of one or more recordings, which can be freed once they are added. */
#ifndef KWATCH_COMPARE_DIGEST_H
#define KWATCH_COMPARE_DIGEST_H

#include "analyzer/compare/comparison.h"
#include "analyzer/compare/samples.h"
#include "analyzer/compare/tolerance.h"
#include "analyzer/contrast/conditions.h"
#include "analyzer/contrast/environment.h"
#include "analyzer/contrast/host_profile.h"
#include "analyzer/contrast/moves.h"
#include "analyzer/model/node_samples.h"

/* A shape with fewer launches belongs to the start-up, and so does the gap before it. */
#define LEAST_IN_LOOP 8

/* The launches of one kernel with one grid, block and amount of shared memory. */
struct cell {
    uint32_t key;  /* a shape of the catalog of keys */
    bool in_graph; /* some were nodes of a graph */
    int64_t launches;
    double timed;    /* launches that the samples stand for; under a budget, more than were timed */
    double total_ns; /* of those */
    double idle_ns[METRIC_COUNT]; /* their waits and gaps, but for each first one */
    struct scatter scatter;
    uint64_t extent; /* one more than the highest ordinal of a sample */
    struct samples samples;
    struct conditions conditions;
    struct saved_stack *stack; /* of a launch that a cause may blame, or NULL */
    uint32_t stack_flags;      /* those of its lane that are to blame */
};

/* Also a kind of copy, or a graph. */
struct digest_kernel {
    char *name;   /* as the driver spells it */
    uint32_t key; /* a shape of the catalog of keys */
    enum trace_kind kind;
    int64_t launches;
    int64_t first_launch; /* how many launches on its device came before its first timed one */
    double total_ns;
    LIST(struct cell) cells; /* in order of first launch */
};

/* Start with all zeros but `keys`. */
struct digest {
    /* Digests that share a catalog have the same keys for the same work. A key holds the demangled
     * name, since the mangled one can change with each build. */
    struct trace_catalog *keys;
    LIST(uint32_t) places; /* by key: one more than the index of its kernel or cell, or 0 */

    LIST(struct digest_kernel) kernels; /* in order of first launch */
    struct environment environment;
    struct compared_run totals;   /* without the input */
    double device_ns;             /* the length of the run, summed over processes and devices */
    double working_ns;            /* the same, without rest */
    struct conditions conditions; /* of all kernels */
    struct host_profile host;
    struct failures failures;
    /* Their strings are those of the keys, and their time is the ordinal of their replay. */
    struct node_samples node_samples;
    size_t runs;            /* several for baselines */
    int64_t most_launches;  /* of any one kernel */
    bool timed_replays;     /* graphs were timed as a whole */
    bool records_transfers; /* if it has no copies, there were none */
    bool damaged;
};

#define EVERY_DEVICE (-1)

/* Adds the launches of one device, or of every one. Fails if the keys pass the catalog's limits. */
bool digest_add(struct digest *digest, const struct run *run, int64_t device, struct error *error);

/* Call it after the last recording of each run, if runs are to be told apart. */
void digest_end_run(struct digest *digest);

/* Call it once, after the last addition. */
void digest_finish(struct digest *digest);
void digest_free(struct digest *digest);

/* The kernel with a kernel's key, and a kernel's cell with a cell's key. NULL if there is none. */
const struct digest_kernel *digest_kernel(const struct digest *digest, uint32_t key);
const struct cell *digest_cell(const struct digest *digest, const struct digest_kernel *kernel,
                               uint32_t key);

/* The line of such launches, for the caller to free; or NULL. */
char *digest_call_site(const struct digest *digest, const struct offender *offender);

#endif
