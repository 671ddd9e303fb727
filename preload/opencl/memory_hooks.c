/* The calls that make and release memory objects, which are hooked for the time that they take. */
#include "preload/opencl/api.h"
#include "preload/opencl/argument_store.h"
#include "preload/recorder/activity.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MAKE(type, function, parameters, arguments)                    \
    EXPORT type function parameters                                    \
    {                                                                  \
        return argument_store_note_memory(                             \
            TIMED(ALLOCATION, function, CL_MAKE(function) arguments)); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define HOST_AND_STATUS void *host, cl_int *status

/* clang-format off */
MAKE(cl_mem, clCreateBuffer, (cl_context context, cl_mem_flags flags, size_t size, HOST_AND_STATUS),
     (context, flags, size, host, status))
MAKE(cl_mem, clCreateBufferWithProperties,
     (cl_context context, const cl_mem_properties *properties, cl_mem_flags flags, size_t size,
      HOST_AND_STATUS),
     (context, properties, flags, size, host, status))
MAKE(cl_mem, clCreateImage,
     (cl_context context, cl_mem_flags flags, const cl_image_format *format,
      const cl_image_desc *shape, HOST_AND_STATUS),
     (context, flags, format, shape, host, status))
MAKE(cl_mem, clCreateImageWithProperties,
     (cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
      const cl_image_format *format, const cl_image_desc *shape, HOST_AND_STATUS),
     (context, properties, flags, format, shape, host, status))
MAKE(cl_mem, clCreateImage2D,
     (cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
      size_t height, size_t row, HOST_AND_STATUS),
     (context, flags, format, width, height, row, host, status))
MAKE(cl_mem, clCreateImage3D,
     (cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
      size_t height, size_t depth, size_t row, size_t slice, HOST_AND_STATUS),
     (context, flags, format, width, height, depth, row, slice, host, status))
MAKE(void *, clSVMAlloc, (cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment),
     (context, flags, size, alignment))
/* clang-format on */

EXPORT cl_int clReleaseMemObject(cl_mem object)
{
    return TIMED(ALLOCATION, clReleaseMemObject, CL(clReleaseMemObject)(object));
}

EXPORT void clSVMFree(cl_context context, void *memory)
{
    TIMED(ALLOCATION, clSVMFree, (CL(clSVMFree)(context, memory), CL_SUCCESS));
}
