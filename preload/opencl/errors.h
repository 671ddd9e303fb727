#ifndef KWATCH_OPENCL_ERRORS_H
#define KWATCH_OPENCL_ERRORS_H

#include "preload/opencl/api.h"

/* The name of an error that a function can give for a command, or NULL. */
const char *opencl_error_name(cl_int status);

#endif
