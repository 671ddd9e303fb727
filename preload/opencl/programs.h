/* Hashes of the app's programs and their build options. The texts themselves are never kept. */
#ifndef KWATCH_OPENCL_PROGRAMS_H
#define KWATCH_OPENCL_PROGRAMS_H

#include "preload/opencl/api.h"
#include "preload/trace/records.h"

/* Only the two hashes are set. A program that was loaded as a binary has none of its options, and
 * its hash cannot be compared with that of its source. */
struct trace_code opencl_program_code(cl_program program);

#endif
