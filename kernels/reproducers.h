/* The list of reproducers, which the workload program and `kwatch repro` share. */
#ifndef KWATCH_KERNELS_REPRODUCERS_H
#define KWATCH_KERNELS_REPRODUCERS_H

#define DEFAULT_SECONDS 2.5

enum course {
    COURSE_UNDISTURBED,
    COURSE_DISTURBED, /* within one run; either state can also be run alone */
    COURSE_TWO_RUNS,  /* the effect lies between a run before and a run after */
};

/* X(name, course, summary) */
#define REPRODUCERS(X)                                                                           \
    X(steady, COURSE_UNDISTURBED, "arithmetic, memory and atomics, undisturbed: a health check") \
    X(atomics, COURSE_DISTURBED, "a histogram's atomic additions start to collide")              \
    X(registers, COURSE_TWO_RUNS, "two builds of a kernel, one with twice the registers (CUDA)") \
    X(sudden, COURSE_DISTURBED, "long kernels become five times slower at a random moment")      \
    X(empty, COURSE_UNDISTURBED, "an empty kernel, whose time seems to fluctuate")               \
    X(swings, COURSE_DISTURBED, "three work sizes, with transfers that come and go (OpenCL)")    \
    X(power, COURSE_DISTURBED, "a matrix product goes from zeros to random values (CUDA)")       \
    X(neighbour, COURSE_DISTURBED, "a second process starts to compute beside short kernels")    \
    X(overlap, COURSE_DISTURBED, "for a while, a second stream competes for memory bandwidth")   \
    X(host, COURSE_DISTURBED, "the host starts to stall between rounds of launches")

#endif
