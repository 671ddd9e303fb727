/* Runs checks of this machine, each in a process of its own, since drivers crash and hang. */
#ifndef KWATCH_DOCTOR_CHECKUP_H
#define KWATCH_DOCTOR_CHECKUP_H

#include "analyzer/base/memory.h"

#include <stdint.h>

enum health {
    HEALTH_OK,
    HEALTH_ABSENT, /* not on this machine, which may be as it should be */
    HEALTH_BROKEN,
};

struct observation {
    enum health health;
    char subject[32];
    char text[1024];
    char advice[512]; /* or "" */
};

struct checkup {
    LIST(struct observation) observations;
};

struct check {
    const char *subject;
    void (*run)(void);
};

/* The checks run side by side, and their observations come in their order. */
struct checkup checkup_run(const struct check *checks, size_t count, int64_t timeout_ns);

/* For a check: what the observations from here on are about, and so what a crash is blamed on. */
void check_turn_to(const char *subject);

/* For a check. The advice may be NULL. */
void check_say(enum health health, const char *advice, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
