#include "analyzer/compare/attribution.h"

#include "analyzer/compare/trial.h"

#include <math.h>
#include <string.h>

void trial_propose(struct trial *trial, enum strength strength, enum cause cause,
                   const char *reason, const char *advice)
{
    if (strength <= trial->strength)
        return;
    trial->strength = strength;
    trial->result.cause = cause;
    trial->result.reason = reason;
    trial->result.advice = advice;
}

bool trial_show(struct trial *trial, const char *key, const char *label, char *before, char *after)
{
    bool differs = strcmp(before, after) != 0;

    if (differs)
        sentences_add(&trial->result.evidence, "%s: %s -> %s.", label, before, after);
    differences_add(&trial->result.attributes, key, before, after);
    return differs;
}

bool trial_show_number(struct trial *trial, const char *key, const char *label, const char *format,
                       double before, double after)
{
    return trial_show(trial, key, label, xasprintf(format, before), xasprintf(format, after));
}

double trial_growth(const struct trial *trial, enum reading reading)
{
    return conditions_growth(trial->inquiry->conditions, reading);
}

double trial_quotient(const struct trial *trial, enum reading reading)
{
    return trial->after->reading[reading] / trial->before->reading[reading];
}

struct attribution attribute(const struct inquiry *inquiry)
{
    enum question question = inquiry->question;
    struct trial trial = {
        .inquiry = inquiry,
        .before = &inquiry->conditions[BEFORE],
        .after = &inquiry->conditions[AFTER],
        .direction = inquiry->ratio.value > 1 ? 1 : -1,
        .result = {.reason = "no cause found",
                   .advice = "check whether its input differs, which no trace holds",
                   .clock_ratio = NAN},
    };
    bool on_cpu = trial.after->reading[READING_ON_CPU] > 0;

    if (question == WHY_REPLACED)
        trial_propose(&trial, OVERRIDING, CAUSE_KERNEL_CHOICE, "another kernel was chosen",
                      "pin the library's version or its choice of algorithm");
    if (question == WHY_LEVEL || question == WHY_SPREAD) {
        try_shape(&trial);
        try_code(&trial);
        try_occupancy(&trial);
        try_overlap(&trial);
    }
    if (inquiry->reshaped)
        trial_propose(&trial, DIRECT, CAUSE_WORKLOAD, "its launch shape changed",
                      "go back to the earlier grid and block");
    if (question != WHY_GAP && !on_cpu)
        try_other_process(&trial);
    if (question == WHY_GAP || question == WHY_WAIT || on_cpu)
        try_host(&trial);
    try_environment(&trial);
    if (question == WHY_LEVEL || question == WHY_REPLACED)
        try_clocks(&trial);
    if (trial.direction < 0)
        trial.result.advice = NULL;
    return trial.result;
}
