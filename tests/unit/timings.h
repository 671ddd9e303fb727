/* Seeded runs of a loop of kernels with a chosen noise, analysed in memory. */
#ifndef KWATCH_TESTS_TIMINGS_H
#define KWATCH_TESTS_TIMINGS_H

#include "analyzer/findings/analyze.h"

enum noise {
    NOISE_GAUSSIAN,
    NOISE_HEAVY_TAILED, /* Student's t with 3 degrees of freedom */
    NOISE_AR1,          /* each value keeps 0.9 of the last */
    NOISE_PINK,         /* 1/f */
    NOISE_QUANTISED,    /* Gaussian, read by a timer whose tick is twice its standard deviation */
    NOISE_CYCLIC,       /* Gaussian, on levels up to 50% apart that repeat every 2 to 12 launches */
    NOISE_COUNT
};

extern const char *const NOISE_NAMES[NOISE_COUNT];

enum disturbance {
    DISTURBANCE_NONE,
    DISTURBANCE_STEP,
    DISTURBANCE_EPISODE,  /* a step that ends after a fifth of the run */
    DISTURBANCE_DRIFT,    /* over the whole run */
    DISTURBANCE_JITTER,   /* Gaussian, with a standard deviation of `size` */
    DISTURBANCE_OUTLIERS, /* one launch in 200, at random, and launch `at` */
    DISTURBANCE_MODES,    /* three launches in ten, at random */
    DISTURBANCE_WARMUP,   /* dies away by launch `at` */
};

struct timings {
    size_t kernels, passes; /* kernel 0 takes 500 us, and the others from 5 to 500 us */
    enum noise noise;
    double deviation; /* as a share of the duration */
    uint64_t seed;
    enum disturbance disturbance; /* of kernel 0 */
    size_t at;                    /* the pass */
    double size;                  /* 0.05 is 5% slower */
};

/* The caller frees it. */
struct report timings_report(const struct timings *timings);

struct outcome {
    size_t runs;
    size_t alarmed; /* had any finding */
    size_t found;   /* had exactly one, of the disturbance's kind and kernel, and in its place */
};

/* Tries `runs` seeds, each with its own `at` in the middle third of the run unless one is set. A
 * step or an onset is in its place within `slack` launches. */
struct outcome timings_try(struct timings timings, size_t runs, size_t slack);

#endif
