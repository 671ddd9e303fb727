/* What a program did before its first launch, and how its kernels were built. */
#ifndef KWATCH_MODEL_START_UP_H
#define KWATCH_MODEL_START_UP_H

#include "analyzer/model/run.h"

/* NAN where not recorded. */
struct start_up {
    double ns;                         /* from the program's start to its first launch */
    double building_ns, allocating_ns; /* of that, in the driver's calls */
    double ptx_ns; /* in loading kernels from PTX, before the first launch or after it */
};

struct start_up start_up_of(const struct run *run);

/* The longer of each figure. */
struct start_up start_up_longest(struct start_up a, struct start_up b);

/* The kernels that ran, and whose code has some flag. */
struct built_so {
    size_t kernels;
    double share;              /* of all kernels' time */
    const struct series *lead; /* the costliest, or NULL if there are none */
};

struct built_so kernels_built_so(const struct run *run, enum trace_code_flag flag);

#endif
