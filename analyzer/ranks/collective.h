/* Kernels that wait for other ranks: their duration says how late the last rank came. */
#ifndef KWATCH_RANKS_COLLECTIVE_H
#define KWATCH_RANKS_COLLECTIVE_H

#include <stdbool.h>

/* By its name, mangled or not. */
bool kernel_is_collective(const char *name);

#endif
