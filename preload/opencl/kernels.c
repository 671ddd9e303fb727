#include "preload/opencl/kernels.h"

#include "preload/opencl/argument_store.h"
#include "preload/opencl/programs.h"
#include "preload/opencl/timer.h"
#include "preload/recorder/handle_map.h"

#include <errno.h>
#include <stdlib.h>

#define UNKNOWN_BYTES UINT32_MAX

/* It is never freed, and serves again when its handle does. */
struct kernel_object {
    _Atomic(struct kernel *) kernel; /* NULL since a release, which may have been the last */
    _Atomic uint32_t local_memory_bytes;
    struct argument_claim arguments;
};

static struct handle_map objects = HANDLE_MAP_INIT;

/* Counts the launches of kernels that no memory was left to describe. */
static struct kernel nameless = {.name = "(unnamed)"};

static uint32_t ask_size(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info what)
{
    cl_ulong bytes = 0;
    CL(clGetKernelWorkGroupInfo)(handle, device, what, sizeof bytes, &bytes, NULL);
    return bytes < UNKNOWN_BYTES ? (uint32_t)bytes : UNKNOWN_BYTES - 1;
}

static struct kernel *describe(cl_kernel handle, cl_device_id device)
{
    size_t size;
    if (CL(clGetKernelInfo)(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    cl_program program = NULL;
    CL(clGetKernelInfo)(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    struct trace_code code = opencl_program_code(program);
    code.local_bytes = ask_size(handle, device, CL_KERNEL_PRIVATE_MEM_SIZE);

    struct kernel *kernel = NULL;
    char *name = calloc(1, size + 1);
    if (name &&
        CL(clGetKernelInfo)(handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL) == CL_SUCCESS)
        kernel = kernel_intern(name, &code, 0);
    free(name);
    return kernel ? kernel : &nameless;
}

/* NULL when memory runs out. Keeps errno. */
static struct kernel_object *add_object(cl_kernel handle)
{
    int saved_errno = errno;
    struct kernel_object *object = calloc(1, sizeof *object);

    if (object && !handle_map_put(&objects, handle, object)) {
        free(object);
        object = NULL;
    }
    errno = saved_errno;
    return object;
}

static struct kernel *look_again(cl_kernel handle, struct kernel_object *object,
                                 cl_device_id device, uint32_t *local_memory_bytes)
{
    struct kernel *kernel = object ? object->kernel : NULL;
    if (!kernel && !(kernel = describe(handle, device)))
        return NULL;
    *local_memory_bytes = ask_size(handle, device, CL_KERNEL_LOCAL_MEM_SIZE);
    if (object || (object = add_object(handle))) {
        object->local_memory_bytes = *local_memory_bytes;
        object->kernel = kernel;
    }
    return kernel;
}

struct kernel *opencl_kernel(cl_kernel handle, cl_device_id device, uint32_t *local_memory_bytes)
{
    if (!handle)
        return NULL;
    struct kernel_object *object = handle_map_find(&objects, handle);
    struct kernel *kernel = object ? object->kernel : NULL;
    if (kernel && (*local_memory_bytes = object->local_memory_bytes) != UNKNOWN_BYTES)
        return kernel;
    int saved_errno = errno;
    kernel = look_again(handle, object, device, local_memory_bytes);
    errno = saved_errno;
    return kernel;
}

static struct kernel_object *find(cl_kernel handle)
{
    return handle && opencl_is_recorded() ? handle_map_find(&objects, handle) : NULL;
}

void opencl_sample_arguments(const struct call *call, cl_kernel handle, const uint32_t grid[3])
{
    const struct kernel_object *object = arguments_are_due(call) ? find(handle) : NULL;
    cl_uint count;

    if (object && call->kernel != &nameless &&
        CL(clGetKernelInfo)(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL) == CL_SUCCESS)
        argument_store_sample(&object->arguments, count, call, grid);
}

EXPORT cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size,
                             const void *arg_value)
{
    cl_int status = CL(clSetKernelArg)(kernel, arg_index, arg_size, arg_value);
    if (status != CL_SUCCESS || !opencl_is_recorded())
        return status;

    struct kernel_object *object = find(kernel);
    if (!object && !(kernel && (object = add_object(kernel))))
        return status;
    if (!arg_value) /* it is the size of some local memory */
        atomic_store_explicit(&object->local_memory_bytes, UNKNOWN_BYTES, memory_order_relaxed);
    argument_store_set(&object->arguments, arg_index, arg_size, arg_value);
    return status;
}

EXPORT cl_int clReleaseKernel(cl_kernel kernel)
{
    struct kernel_object *object = find(kernel);
    if (object)
        object->kernel = NULL;
    return CL(clReleaseKernel)(kernel);
}
