/* Runs every detector over a run. */
#ifndef KWATCH_DETECT_DETECT_H
#define KWATCH_DETECT_DETECT_H

#include "analyzer/detect/symptom.h"

struct detection {
    struct symptoms symptoms; /* by falling cost; some are too small to matter by themselves */
    double judged_share;      /* of kernel time, in tracks with enough launches to tell */
    double sensitivity;       /* the least lasting change that the costliest kernel would show */
};

struct detection detect(const struct run *run);

/* Where a series was thinned, reads the run's source again for the exact launches at which steps
 * began and ended. */
bool detect_sharpen(struct symptoms *symptoms, const struct run *run, struct error *error);

#endif
