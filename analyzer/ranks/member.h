/* What is kept of a process, and of each device that it used, once its recording is freed. */
#ifndef KWATCH_RANKS_MEMBER_H
#define KWATCH_RANKS_MEMBER_H

#include "analyzer/compare/digest.h"
#include "analyzer/compare/shift.h"
#include "analyzer/ranks/pauses.h"

/* Of its run: the least that a straggler's waits or gaps cost. */
#define LEAST_IDLE_COST 0.05

/* One shape of a kernel. */
struct task {
    int64_t key;      /* a shape in the catalog of the members, with the demangled name */
    const char *name; /* as the driver spells it; a string of that catalog */
    double launches;
    struct trend trend; /* of one launch */
    struct conditions conditions;
};

/* One device of one process. */
struct member {
    size_t recording;
    uint32_t device;
    bool one_of_several; /* devices of its process */
    int64_t rank;        /* or -1 */
    double ranks;        /* of its job, or NAN */
    const char *process; /* as "rank 3"; this and the next two are strings of the catalog */
    const char *job, *host;
    int64_t origin_ns;         /* its process's first launch, in Unix time if that is known */
    int64_t from_ns, until_ns; /* its own first and last launch, likewise */
    bool has_epoch;

    LIST(struct task) tasks; /* the costliest that are no collectives, by key */
    double launches;         /* of all kernels; the trends below are sums over them */
    struct trend idle[METRIC_COUNT];
    struct trend collectives; /* their durations */
    const char *collective;   /* the name of the costliest, or NULL */
    struct pauses pauses;     /* none unless its gaps matter, and its clock is the host's */
    struct conditions conditions;
    struct host_profile host_profile;
    struct environment environment;
};

/* Start with all zeros. */
struct members {
    struct trace_catalog *catalog;
    LIST(struct member) list; /* by recording */
};

/* Adds a member for each device on which the run launched. */
bool members_add(struct members *members, const struct run *run, size_t recording, const char *path,
                 struct error *error);
void members_free(struct members *members);

/* Of the time from its first launch to its last. */
double member_share(const struct member *member, double ns);

/* All the time in which its device had nothing to run. */
double member_gaps_ns(const struct member *member);

/* Whether they were started together and ran at the same time, so that one can wait for the other.
 */
bool members_cooperate(const struct member *a, const struct member *b);

/* A set of members, as indices. */
struct party {
    LIST(size_t) list;
};

/* "rank 3", "ranks 0-5, 7", "GPU 1", "all 8 ranks". The caller frees it. */
char *party_name(const struct party *party, const struct members *members);

#endif
