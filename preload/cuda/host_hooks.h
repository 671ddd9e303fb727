/* What the hooks of the driver's slow calls know of the app. */
#ifndef KWATCH_CUDA_HOST_HOOKS_H
#define KWATCH_CUDA_HOST_HOOKS_H

#include <stdbool.h>

/* Whether any thread is capturing a graph. */
bool captures_are_open(void);

#endif
