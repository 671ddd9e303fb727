/* The hooks that launch kernels. */
#include "preload/opencl/enqueue.h"
#include "preload/opencl/kernels.h"

static uint32_t saturated(size_t size)
{
    return size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
}

static void describe_range(struct command *command, cl_uint dimensions, const size_t *global,
                           const size_t *local)
{
    for (cl_uint i = 0; i < 3; i++) {
        size_t items = i >= dimensions ? 1 : global ? global[i] : 0;
        size_t group = !local ? 0 : i < dimensions ? local[i] : 1;
        command->launch.grid[i] = saturated(group > 1 ? (items + group - 1) / group : items);
        command->launch.block[i] = saturated(group);
    }
}

EXPORT cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim,
                                     const size_t *offset, const size_t *global,
                                     const size_t *local, cl_uint waits, const cl_event *wait_list,
                                     cl_event *event)
{
    struct enqueue enqueue;
    enqueue_begin(&enqueue, queue, TRACE_KERNEL, kernel, event);
    cl_int status = CL(clEnqueueNDRangeKernel)(queue, kernel, work_dim, offset, global, local,
                                               waits, wait_list, enqueue.event);
    if (enqueue_succeeded(&enqueue, status)) {
        describe_range(&enqueue.command, work_dim, global, local);
        opencl_sample_arguments(enqueue.call, kernel, enqueue.command.launch.grid);
        enqueue_commit(&enqueue);
    }
    return status;
}

EXPORT cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint waits,
                            const cl_event *wait_list, cl_event *event)
{
    struct enqueue enqueue;
    enqueue_begin(&enqueue, queue, TRACE_KERNEL, kernel, event);
    cl_int status = CL(clEnqueueTask)(queue, kernel, waits, wait_list, enqueue.event);
    if (enqueue_succeeded(&enqueue, status)) {
        const size_t one = 1;
        describe_range(&enqueue.command, 1, &one, &one);
        opencl_sample_arguments(enqueue.call, kernel, enqueue.command.launch.grid);
        enqueue_commit(&enqueue);
    }
    return status;
}
