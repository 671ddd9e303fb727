/* What a timeline must know of a recording before it writes the first launch. */
#ifndef KWATCH_OUTPUT_SURVEY_H
#define KWATCH_OUTPUT_SURVEY_H

#include "analyzer/input/input.h"

struct survey {
    struct trace_catalog *catalog; /* with all that the recording uses */
    LIST(struct trace_fact) facts;
    int64_t origin_ns; /* the first launch of a kernel or graph, from which a report counts */
    int64_t first_ns;  /* the first of any kind */
    int64_t last_ns;   /* the end of the last */
};

/* The survey is to be freed after a failure too. */
bool survey_read(struct survey *survey, const struct recording *recording, struct error *error);
void survey_free(struct survey *survey);

/* Of a device or of TRACE_WHOLE_RUN. NULL if it was not recorded. */
const char *survey_fact(const struct survey *survey, int64_t device, const char *key);

/* Where a launch is drawn: at its start, or else at its call. Those with neither are laid end to
 * end from *end_ns, which moves on. */
int64_t survey_place(const struct trace_launch *launch, int64_t *end_ns);

#endif
