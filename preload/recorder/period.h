/* Finds the period of the program's loop, in launches, from the order in which they come. */
#ifndef KWATCH_RECORDER_PERIOD_H
#define KWATCH_RECORDER_PERIOD_H

#include "preload/recorder/kernel.h"

/* A longer loop is taken for its repeating parts, such as the layers of a model. */
#define LONGEST_PERIOD 8192

/* For the writer, with each launch in turn. kernel is NULL for a copy or a fill. */
void period_count(const struct kernel *kernel);

/* The launches of one iteration, or 0 until a loop shows. For any thread. */
uint32_t period_launches(void);

#endif
