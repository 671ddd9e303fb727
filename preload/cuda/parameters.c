#include "preload/cuda/parameters.h"

#include "preload/cuda/launch.h"
#include "preload/cuda/module.h"
#include "preload/recorder/environment.h"

#include <errno.h>
#include <stdlib.h>

/* Never freed, as the kernel that it belongs to. */
struct parameters {
    uint32_t count;
    uint16_t offsets[TRACE_MAX_ARGUMENTS], sizes[TRACE_MAX_ARGUMENTS];
};

static struct parameters unknown;

static CUresult ask(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    return module_symbol_is_kernel(handle)
               ? CU(cuKernelGetParamInfo)((CUkernel)handle, index, offset, size)
               : CU(cuFuncGetParamInfo)(handle, index, offset, size);
}

/* Only a query that fails tells that the list has ended. That would show in the driver's log, and
 * as an error of the program under compute-sanitizer, so nothing is asked there. */
static struct parameters *ask_all(CUfunction handle)
{
    struct parameters all = {0};
    size_t offset, size;
    CUresult result;

    if (environment_find("CUDA_LOG_FILE") || environment_find("NV_SANITIZER_INJECTION_PORT_BASE"))
        return &unknown;
    for (; (result = ask(handle, all.count, &offset, &size)) == CUDA_SUCCESS; all.count++) {
        if (all.count == TRACE_MAX_ARGUMENTS || offset + size > MAX_ARGUMENT_BYTES)
            return &unknown;
        all.offsets[all.count] = offset;
        all.sizes[all.count] = size;
    }

    struct parameters *kept =
        all.count && result == CUDA_ERROR_INVALID_VALUE ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return &unknown;
    *kept = all;
    return kept;
}

static const struct parameters *parameters_of(struct kernel *kernel, CUfunction handle)
{
    struct parameters *known = kernel->parameters;
    if (known)
        return known;

    struct parameters *asked = ask_all(handle);
    if (atomic_compare_exchange_strong(&kernel->parameters, &known, asked))
        return asked;
    if (asked != &unknown)
        free(asked);
    return known;
}

/* Functions whose name and code are unknown can share a kernel, and differ in their parameters. */
static bool fit(const struct parameters *parameters, const struct kernel *kernel, CUfunction handle)
{
    size_t offset, size;

    for (size_t i = kernel->code.hash ? parameters->count - 1 : 0; i < parameters->count; i++)
        if (ask(handle, i, &offset, &size) != CUDA_SUCCESS || offset != parameters->offsets[i] ||
            size != parameters->sizes[i])
            return false;
    return true;
}

/* Finds the arguments in the one buffer that `extra` may give in place of kernelParams. */
static bool find_packed(const struct parameters *parameters, void *const *extra,
                        const void *values[])
{
    const char *buffer = NULL;
    const size_t *bytes = NULL;

    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            bytes = extra[1];
        else
            return false;
    }
    for (size_t i = 0; i < parameters->count; i++) {
        if (!buffer || !bytes || (size_t)parameters->offsets[i] + parameters->sizes[i] > *bytes)
            return false;
        values[i] = buffer + parameters->offsets[i];
    }
    return true;
}

void parameters_sample(const struct call *call, CUfunction handle, void **values, void **extra)
{
    int saved_errno = errno;
    const struct parameters *parameters = parameters_of(call->kernel, handle);
    const void *packed[TRACE_MAX_ARGUMENTS];

    if (parameters->count && fit(parameters, call->kernel, handle) &&
        (values || find_packed(parameters, extra, packed)))
        arguments_sample(call, launch_of(call)->geometry.grid,
                         (struct argument_list){parameters->count, parameters->sizes,
                                                values ? (const void **)values : packed});
    errno = saved_errno;
}
