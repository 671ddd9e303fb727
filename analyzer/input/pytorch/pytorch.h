/* The JSON that the PyTorch profiler (Kineto) exports. */
#ifndef KWATCH_INPUT_PYTORCH_PYTORCH_H
#define KWATCH_INPUT_PYTORCH_PYTORCH_H

#include "analyzer/input/format.h"

extern const struct input_format pytorch_format;

#endif
