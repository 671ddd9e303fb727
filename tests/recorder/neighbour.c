/* Another tool's preload, which finds what it wraps with RTLD_NEXT, and has a zstd of its own. */
#include "tests/recorder/app.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic int launches, finishes;

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waits, const cl_event *wait_list, cl_event *event)
{
    __typeof__(clEnqueueNDRangeKernel) *next = dlsym(RTLD_NEXT, __func__);
    launches++;
    return next(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}

/* This one opens the loader itself, as some tools do. */
cl_int clFinish(cl_command_queue queue)
{
    __typeof__(clFinish) *next = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), __func__);
    finishes++;
    return next(queue);
}

/* A name that kwatch does not hook. Searched from the wrong library, it would find itself. */
int puts(const char *text)
{
    __typeof__(puts) *next = dlsym(RTLD_NEXT, __func__);
    return next(text);
}

__attribute__((destructor)) static void tell(void)
{
    printf("%d launches, %d finishes", launches, finishes);
    puts(" seen");
}

#define NOT_FOR_KWATCH(name) \
    void name(void)          \
    {                        \
        abort();             \
    }
NOT_FOR_KWATCH(ZSTD_createCCtx)
NOT_FOR_KWATCH(ZSTD_compress2)
NOT_FOR_KWATCH(ZSTD_compressStream2)
NOT_FOR_KWATCH(ZSTD_trace_compress_begin)
