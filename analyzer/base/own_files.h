/* Finds the files that come with the command, in a checkout's build folder or installed. */
#ifndef KWATCH_BASE_OWN_FILES_H
#define KWATCH_BASE_OWN_FILES_H

#include "analyzer/base/error.h"

/* Each returns an absolute path that the caller frees, or NULL with error set. */

/* libkwatch.so: beside the executable, or in ../lib. */
char *own_library(struct error *error);

/* A bundled workload's file: in kernels beside the executable, or in ../libexec/kwatch. */
char *own_workload(const char *name, struct error *error);

#endif
