/* One attribution in the making. Each cause that is tried adds its evidence, and may propose
 * itself. */
#ifndef KWATCH_COMPARE_TRIAL_H
#define KWATCH_COMPARE_TRIAL_H

#include "analyzer/compare/attribution.h"

/* Of several causes with evidence, the one with the strongest is named; of equals, the first. */
enum strength {
    NO_EVIDENCE,
    COINCIDES,  /* something in the environment differs */
    POSSIBLE,   /* something differs that may not concern this kernel, as its module's hash */
    INTERFERES, /* other work ran at the same time */
    DIRECT,     /* the kernel itself differs */
    MECHANISM,  /* and in a way that is known to move its time in this direction */
    OVERRIDING, /* all else follows from it */
};

struct trial {
    const struct inquiry *inquiry;
    const struct conditions *before, *after;
    double direction; /* 1 if AFTER is the worse, else -1 */
    enum strength strength;
    struct attribution result;
};

void trial_propose(struct trial *trial, enum strength strength, enum cause cause,
                   const char *reason, const char *advice);

/* List an attribute, quote it as evidence if it differs, and say whether it does. The first takes
 * over the values. */
bool trial_show(struct trial *trial, const char *key, const char *label, char *before, char *after);
bool trial_show_number(struct trial *trial, const char *key, const char *label, const char *format,
                       double before, double after);

/* After less before, and after over before. NAN unless both are known. */
double trial_growth(const struct trial *trial, enum reading reading);
double trial_quotient(const struct trial *trial, enum reading reading);

/* In kernel_causes.c. */
void try_shape(struct trial *trial);
void try_code(struct trial *trial);
void try_occupancy(struct trial *trial);

/* In outside_causes.c. */
void try_overlap(struct trial *trial);
void try_other_process(struct trial *trial);
void try_host(struct trial *trial);
void try_environment(struct trial *trial);
void try_clocks(struct trial *trial);

#endif
