/* The list of reproducers, which the workload program and `kwatch repro` share. */
#ifndef KWATCH_KERNELS_REPRODUCERS_H
#define KWATCH_KERNELS_REPRODUCERS_H

#define DEFAULT_SECONDS "2"

enum course {
    ONE_RUN,
    TWO_RUNS, /* the effect lies between a run before and a run after */
};

/* X(name, course, summary) */
#define REPRODUCERS(X)                                                                    \
    X(steady, ONE_RUN, "arithmetic, memory and atomics, undisturbed: a health check")     \
    X(atomics, ONE_RUN, "a histogram's atomic additions start to collide")                \
    X(registers, TWO_RUNS, "two builds of a kernel, one with twice the registers (CUDA)") \
    X(sudden, ONE_RUN, "long kernels become five times slower at a random moment")        \
    X(empty, ONE_RUN, "an empty kernel, whose time seems to fluctuate")                   \
    X(swings, ONE_RUN, "three work sizes, with transfers that come and go (OpenCL)")      \
    X(power, ONE_RUN, "a matrix product goes from zeros to random values (CUDA)")         \
    X(neighbour, ONE_RUN, "a second process starts to compute beside short kernels")      \
    X(overlap, ONE_RUN, "for a while, a second stream competes for memory bandwidth")     \
    X(host, ONE_RUN, "the host starts to stall between rounds of launches")               \
    X(sync, ONE_RUN, "the host starts to wait for each of many short kernels")            \
    X(allocation, ONE_RUN, "each round starts to allocate and free its memory (CUDA)")    \
    X(pageable, ONE_RUN, "uploads go from pinned to pageable memory (CUDA)")

#endif
