/* A device's run as the iterations of the program's loop, each with its account. */
#ifndef KWATCH_MODEL_ITERATIONS_H
#define KWATCH_MODEL_ITERATIONS_H

#include "analyzer/base/memory.h"
#include "analyzer/model/account.h"

#include <stdbool.h>
#include <stdint.h>

/* Loops are numbered from FIRST_LOOP. A program can have several, one after the other. */
enum {
    LOOP_NONE,   /* work before, between or after iterations */
    LOOP_SLICES, /* equal numbers of launches, where there is no loop */
    FIRST_LOOP
};

/* One iteration. Its pause is its longest gap before the launch that pauses usually precede. */
struct iteration {
    int64_t from_ns; /* on the trace's clock, where its pause begins */
    int64_t number;  /* in its loop, from 0 */
    float ns;        /* its working time, without the pause */
    float pause_ns;  /* what of the pause is not rest */
    uint32_t range;  /* string: the NVTX range of its first kernel */
};

static inline double iteration_ns(const struct iteration *iteration)
{
    return (double)iteration->ns + iteration->pause_ns;
}

/* Consecutive iterations of one loop: a single one, unless the run has very many. */
struct round {
    int64_t from_ns;
    struct account account;
    double pause_ns;      /* of its iterations together; what is rest has left it */
    float first_use_ns;   /* idle before the first launch of a kernel, as while it is loaded */
    double long_idle_ns;  /* in single waits and gaps of LONG_IDLE_NS or more, but for rest */
    float launches, gaps; /* of every kind, timed or not; those that followed a gap */
    float transfers;      /* the copies and fills among those launches */
    uint32_t count, loop; /* the count is 1 for LOOP_NONE too */
    uint32_t kind;        /* a hash of the shapes of an iteration's kernels; 0 if they differ */
    uint32_t pause_lane;  /* of the launch after its first pause */
    uint32_t late[2];     /* iterations past the deadline, with their pause and without it */
    bool has_new_kernel;
    bool regular; /* of a loop, past its start-up, and with no hole */
    struct iteration sample, longest, most_paused;
};

/* The kinds of the iteration in which a request came, and of the next: they hold its prefill. */
enum {
    KIND_ARRIVAL = 1,
    KIND_AFTER_ARRIVAL
};

/* Loading a kernel at its first launch takes less. A longer time before it is a stall. */
#define LONGEST_LOADING_NS 100000000

/* Longer than any launch takes to prepare, and than a scheduler's time slice. */
#define LONG_IDLE_NS 5000000

enum pacing {
    PACING_NONE,     /* it runs as fast as it can */
    PACING_CLOCK,    /* it rests until its next frame is due */
    PACING_ARRIVALS, /* it rests until a request comes */
};

/* All zeros if the input has no times but durations. */
struct iterations {
    LIST(struct round) rounds; /* in order, and without a break */
    int64_t until_ns;          /* where the last one ends */
    struct account account;    /* of the whole run, and as long as it */
    uint32_t loops;            /* one more than the highest number */
    uint32_t main_loop;        /* the one with the most time; LOOP_NONE if there are no rounds */
    int64_t count;             /* of its iterations; 0 for slices */
    int64_t whole_from_ns;     /* when replays came to be timed whole, and not by node; or 0 */
    int64_t settled_ns;        /* when start-up was over */
    double gaps;               /* in a mean iteration of that loop */
    enum pacing pacing;
    double period_ns;     /* of the clock */
    bool pauses_are_busy; /* the thread was seen to compute in them, or to wait for a core */
};

struct run;

/* Completes what the cutter made, once the run has been read. */
void iterations_complete(struct iterations *iterations, const struct run *run);

/* The index of the round that holds a moment, or of the nearest. There must be one. */
size_t iterations_find(const struct iterations *iterations, int64_t time_ns);

static inline int64_t round_until_ns(const struct iterations *iterations, const struct round *round)
{
    bool last = round + 1 == iterations->rounds.items + iterations->rounds.count;

    return last ? iterations->until_ns : round[1].from_ns;
}

static inline bool round_is_judged(const struct iterations *iterations, const struct round *round)
{
    return round->regular && round->loop == iterations->main_loop;
}

/* The working time of one of its iterations, on average. */
static inline double round_pace_ns(const struct round *round)
{
    return account_working_ns(&round->account) / round->count;
}

/* Its slowest iteration. */
const struct iteration *round_worst(const struct round *round);

/* The account of a mean iteration of the main loop, over the regular rounds that begin between two
 * moments. Returns their number of iterations; with none the account is all zeros. */
double iterations_mean(const struct iterations *iterations, int64_t from_ns, int64_t until_ns,
                       struct account *mean);

/* The time in which the program was at work, and not in the pauses of its iterations. */
double iterations_active_ns(const struct iterations *iterations);

/* Whether the device is idle nearly all the time, in one pause an iteration. Unless the thread is
 * busy, nothing tells a sleep there from slow input. */
bool iterations_mostly_pause(const struct iterations *iterations);

/* Other work between two iterations holds up the second, so it can miss a deadline too. */
bool round_has_deadline(const struct iterations *iterations, const struct round *round);

/* How many of its iterations took longer than the run's deadline. */
uint32_t round_count_late(const struct iterations *iterations, const struct round *round,
                          double deadline_ns);

#endif
