/* The library's settings, read once from the environment. */
#ifndef KWATCH_RECORDER_SETTINGS_H
#define KWATCH_RECORDER_SETTINGS_H

#include <stdint.h>

enum timer_choice {
    TIMER_AUTO,
    TIMER_CUPTI,
    TIMER_EVENTS,
};

struct settings {
    const char *dir; /* absolute, so that the app may change its own */
    enum timer_choice timer;
    double budget;      /* as a share of the run's time; 0 times every launch */
    uint64_t max_size;  /* of one part of a trace, in bytes; 0 for one file of any size */
    uint32_t max_parts; /* that are kept; 0 keeps all */
};

const struct settings *settings(void);

/* Warns of a value that made no sense, and was replaced by the default. */
void settings_complain(void);

#endif
