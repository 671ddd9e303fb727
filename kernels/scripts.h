/* What each reproducer does. */
#ifndef KWATCH_KERNELS_SCRIPTS_H
#define KWATCH_KERNELS_SCRIPTS_H

#include "kernels/device.h"
#include "kernels/reproducers.h"

enum api_choice {
    PREFER_CUDA,
    PREFER_OPENCL,
    ONLY_CUDA,
    ONLY_OPENCL,
};

struct script {
    enum api_choice api;
    unsigned neighbours;
    void (*prepare)(void);
    /* Launches a few kernels and waits for them. It is repeated until the time is up. */
    void (*round)(bool disturbed);
    const char *disturbance; /* in words; NULL if there is none */
    /* As shares of the run: it begins at `from` or up to `spread` later, and ends at `until`. */
    double from, spread, until;
};

/* The device that the scripts run on. */
extern struct device device;

#define X(name, course, summary) extern const struct script name##_script;
REPRODUCERS(X)
#undef X

/* What a neighbour does. */
void hog_prepare(void);
void hog_round(void);

double seconds_now(void);

/* Reports count time from here. */
extern double first_launch_seconds;

#endif
