/* The Python calls that the PyTorch profiler records when it is given with_stack=True. */
#ifndef KWATCH_INPUT_JSON_PYTHON_CALLS_H
#define KWATCH_INPUT_JSON_PYTHON_CALLS_H

#include "analyzer/input/host/host.h"

/* The name is as "train.py(12): step" or "<built-in function sleep>". */
void python_calls_add(struct host *host, struct thread_interval when, const char *name,
                      size_t length);

#endif
