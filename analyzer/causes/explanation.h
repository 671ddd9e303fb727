/* The cause of a contrast, in every command. */
#ifndef KWATCH_CAUSES_EXPLANATION_H
#define KWATCH_CAUSES_EXPLANATION_H

#include "analyzer/base/sentences.h"
#include "analyzer/contrast/contrast.h"

/* Stands in a headline where there is no reason. */
#define NO_CAUSE_FOUND "no cause found"

struct explanation {
    enum cause cause;
    enum detail detail;
    char *reason; /* of the slow side: "the power cap lowered the clock" */
    char *advice; /* both may be NULL if it is unexplained */
    struct sentences evidence, ruled_out, unknown; /* as in a finding */
    struct differences attributes;                 /* that were compared, changed or not */
    double clock_ratio; /* the factor of the contrast's ratio that clocks explain, or NAN */

    /* The host's activity that is to blame, or NULL. It points where the contrast does. */
    const struct activity *culprit;
    /* Or else the launches that are. Without a name, they are the contrast's own. */
    struct offender offender;
    const char *site_label; /* of its line: "Set off at" */
    double explained;       /* its share of the time that the host lost, or NAN */
};

struct explanation explanation_of(const struct contrast *contrast);
void explanation_free(struct explanation *explanation);

#endif
