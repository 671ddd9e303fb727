/* Nsight Systems. */
#ifndef KWATCH_INPUT_NSYS_NSYS_H
#define KWATCH_INPUT_NSYS_NSYS_H

#include "analyzer/input/format.h"

/* What `nsys export --type sqlite` writes. */
extern const struct input_format nsys_export_format;

/* Its own reports, which are not documented. They get the command that exports them. */
extern const struct input_format nsys_report_format;

#endif
