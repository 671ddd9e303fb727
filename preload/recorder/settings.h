/* The library's settings, read once from the environment. */
#ifndef KWATCH_RECORDER_SETTINGS_H
#define KWATCH_RECORDER_SETTINGS_H

enum timer_choice {
    TIMER_AUTO,
    TIMER_CUPTI,
    TIMER_EVENTS,
};

struct settings {
    const char *dir;
    enum timer_choice timer;
    double budget; /* as a share of the run's time; 0 times every launch */
};

const struct settings *settings(void);

#endif
