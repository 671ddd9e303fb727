/* The hooks that copy, fill, map and migrate memory. Only sizes are looked at. */
#include "preload/opencl/enqueue.h"
#include "preload/opencl/extensions.h"
#include "preload/recorder/activity.h"

static uint64_t volume(const size_t *region)
{
    return (uint64_t)region[0] * region[1] * region[2];
}

static uint64_t image_bytes(cl_mem image, const size_t *region)
{
    size_t pixel_bytes = 0;
    CL(clGetImageInfo)(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes, &pixel_bytes, NULL);
    return volume(region) * pixel_bytes;
}

static bool moves_content(cl_mem_migration_flags flags)
{
    return !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
}

static uint64_t object_bytes(const cl_mem *objects, cl_uint count)
{
    uint64_t total = 0;
    for (cl_uint i = 0; i < count; i++) {
        size_t size = 0;
        CL(clGetMemObjectInfo)(objects[i], CL_MEM_SIZE, sizeof size, &size, NULL);
        total += size;
    }
    return total;
}

/* A range without a size is a whole allocation, whose size OpenCL does not tell. */
static uint64_t range_bytes(const size_t *sizes, cl_uint count)
{
    uint64_t total = 0;
    for (cl_uint i = 0; i < count; i++) {
        if (!sizes || !sizes[i])
            return 0;
        total += sizes[i];
    }
    return total;
}

/* A transfer that blocks is also an activity of the function that is given. */
static void commit(struct enqueue *enqueue, const char *name, uint64_t bytes,
                   struct timed_function *blocking_function)
{
    int64_t call_ns = enqueue->call->call_ns;

    enqueue->command.transfer.name = name;
    enqueue->command.transfer.bytes = bytes;
    enqueue_commit(enqueue);
    if (blocking_function)
        activity_record(blocking_function, call_ns);
}

/* What `blocking` means in the hooks that have no such parameter. */
static const cl_bool blocking = CL_FALSE;
#pragma GCC diagnostic ignored "-Wshadow"

#define COMMIT(function, name, bytes)                                                            \
    do {                                                                                         \
        static struct timed_function timed = {.symbol = #function, .kind = TRACE_ACTIVITY_COPY}; \
        commit(&enqueue, name, bytes, blocking ? &timed : NULL);                                 \
    } while (0)

/* Every such function starts with a queue and ends with these. */
#define WAITS_AND_EVENT cl_uint waits, const cl_event *wait_list, cl_event *event

/* The body of a hook. The further arguments are those between the queue and the waits. */
#define TRANSFER_BY(real, function, kind, name, bytes, ...)                      \
    struct enqueue enqueue;                                                      \
    enqueue_begin(&enqueue, queue, kind, NULL, event);                           \
    cl_int status = (real)(queue, __VA_ARGS__, waits, wait_list, enqueue.event); \
    if (enqueue_succeeded(&enqueue, status))                                     \
        COMMIT(function, name, bytes);                                           \
    return status

#define TRANSFER(function, ...) TRANSFER_BY(CL(function), function, __VA_ARGS__)

/* The hook of an extension's function has that function's name after `hook_`. */
#define EXTENSION_TRANSFER(function, ...)                                     \
    __typeof__(&hook_##function) real = extension_of_queue(queue, #function); \
    if (!real)                                                                \
        return CL_INVALID_COMMAND_QUEUE;                                      \
    TRANSFER_BY(real, function, __VA_ARGS__)

static cl_int map_status(const void *mapped, const cl_int *told)
{
    if (mapped)
        return CL_SUCCESS;
    return told && *told != CL_SUCCESS ? *told : CL_MAP_FAILURE;
}

#define MAP(function, bytes, ...)                                                            \
    struct enqueue enqueue;                                                                  \
    enqueue_begin(&enqueue, queue, TRACE_COPY, NULL, event);                                 \
    void *mapped =                                                                           \
        CL_MAKE(function)(queue, __VA_ARGS__, waits, wait_list, enqueue.event, errcode_ret); \
    if (enqueue_succeeded(&enqueue, map_status(mapped, errcode_ret)))                        \
        COMMIT(function, "map", bytes);                                                      \
    return mapped

EXPORT cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                  size_t offset, size_t size, void *host, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueReadBuffer, TRACE_COPY, "DtoH", size, buffer, blocking, offset, size, host);
}

EXPORT cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                   size_t offset, size_t size, const void *host, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueWriteBuffer, TRACE_COPY, "HtoD", size, buffer, blocking, offset, size, host);
}

EXPORT cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to,
                                  size_t from_offset, size_t to_offset, size_t size,
                                  WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueCopyBuffer, TRACE_COPY, "DtoD", size, from, to, from_offset, to_offset, size);
}

EXPORT cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                  size_t pattern_size, size_t offset, size_t size, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueFillBuffer, TRACE_FILL, "fill", size, buffer, pattern, pattern_size, offset,
             size);
}

EXPORT cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      const size_t *origin, const size_t *host_origin,
                                      const size_t *region, size_t row, size_t slice,
                                      size_t host_row, size_t host_slice, void *host,
                                      WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueReadBufferRect, TRACE_COPY, "DtoH", volume(region), buffer, blocking, origin,
             host_origin, region, row, slice, host_row, host_slice, host);
}

EXPORT cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       const size_t *origin, const size_t *host_origin,
                                       const size_t *region, size_t row, size_t slice,
                                       size_t host_row, size_t host_slice, const void *host,
                                       WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueWriteBufferRect, TRACE_COPY, "HtoD", volume(region), buffer, blocking, origin,
             host_origin, region, row, slice, host_row, host_slice, host);
}

EXPORT cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to,
                                      const size_t *from_origin, const size_t *to_origin,
                                      const size_t *region, size_t from_row, size_t from_slice,
                                      size_t to_row, size_t to_slice, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueCopyBufferRect, TRACE_COPY, "DtoD", volume(region), from, to, from_origin,
             to_origin, region, from_row, from_slice, to_row, to_slice);
}

EXPORT cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                 const size_t *origin, const size_t *region, size_t row,
                                 size_t slice, void *host, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueReadImage, TRACE_COPY, "DtoH", image_bytes(image, region), image, blocking,
             origin, region, row, slice, host);
}

EXPORT cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                  const size_t *origin, const size_t *region, size_t row,
                                  size_t slice, const void *host, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueWriteImage, TRACE_COPY, "HtoD", image_bytes(image, region), image, blocking,
             origin, region, row, slice, host);
}

EXPORT cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to,
                                 const size_t *from_origin, const size_t *to_origin,
                                 const size_t *region, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueCopyImage, TRACE_COPY, "DtoD", image_bytes(from, region), from, to,
             from_origin, to_origin, region);
}

EXPORT cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                         const size_t *origin, const size_t *region, size_t offset,
                                         WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueCopyImageToBuffer, TRACE_COPY, "DtoD", image_bytes(image, region), image,
             buffer, origin, region, offset);
}

EXPORT cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                         size_t offset, const size_t *origin, const size_t *region,
                                         WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueCopyBufferToImage, TRACE_COPY, "DtoD", image_bytes(image, region), buffer,
             image, offset, origin, region);
}

EXPORT cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color,
                                 const size_t *origin, const size_t *region, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueFillImage, TRACE_FILL, "fill", image_bytes(image, region), image, color,
             origin, region);
}

EXPORT void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                cl_map_flags flags, size_t offset, size_t size, WAITS_AND_EVENT,
                                cl_int *errcode_ret)
{
    MAP(clEnqueueMapBuffer, size, buffer, blocking, flags, offset, size);
}

EXPORT void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                               cl_map_flags flags, const size_t *origin, const size_t *region,
                               size_t *row, size_t *slice, WAITS_AND_EVENT, cl_int *errcode_ret)
{
    MAP(clEnqueueMapImage, image_bytes(image, region), image, blocking, flags, origin, region, row,
        slice);
}

EXPORT cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem object, void *mapped,
                                      WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueUnmapMemObject, TRACE_COPY, "unmap", 0, object, mapped);
}

EXPORT cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count,
                                         const cl_mem *objects, cl_mem_migration_flags flags,
                                         WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueMigrateMemObjects, TRACE_COPY, "migrate",
             moves_content(flags) ? object_bytes(objects, count) : 0, count, objects, flags);
}

EXPORT cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *to,
                                 const void *from, size_t size, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueSVMMemcpy, TRACE_COPY, "copy", size, blocking, to, from, size);
}

EXPORT cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *memory, const void *pattern,
                                  size_t pattern_size, size_t size, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueSVMMemFill, TRACE_FILL, "fill", size, memory, pattern, pattern_size, size);
}

EXPORT cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                              void *memory, size_t size, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueSVMMap, TRACE_COPY, "map", size, blocking, flags, memory, size);
}

EXPORT cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *memory, WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueSVMUnmap, TRACE_COPY, "unmap", 0, memory);
}

EXPORT cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **memory,
                                     const size_t *sizes, cl_mem_migration_flags flags,
                                     WAITS_AND_EVENT)
{
    TRANSFER(clEnqueueSVMMigrateMem, TRACE_COPY, "migrate",
             moves_content(flags) ? range_bytes(sizes, count) : 0, count, memory, sizes, flags);
}

/* Intel's unified shared memory, and Arm's shared virtual memory for OpenCL 1.2. */

static cl_int hook_clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *to,
                                        const void *from, size_t size, WAITS_AND_EVENT)
{
    EXTENSION_TRANSFER(clEnqueueMemcpyINTEL, TRACE_COPY, "copy", size, blocking, to, from, size);
}

static cl_int hook_clEnqueueMemFillINTEL(cl_command_queue queue, void *memory, const void *pattern,
                                         size_t pattern_size, size_t size, WAITS_AND_EVENT)
{
    EXTENSION_TRANSFER(clEnqueueMemFillINTEL, TRACE_FILL, "fill", size, memory, pattern,
                       pattern_size, size);
}

static cl_int hook_clEnqueueMemsetINTEL(cl_command_queue queue, void *memory, cl_int value,
                                        size_t size, WAITS_AND_EVENT)
{
    EXTENSION_TRANSFER(clEnqueueMemsetINTEL, TRACE_FILL, "fill", size, memory, value, size);
}

static cl_int hook_clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *memory, size_t size,
                                            cl_mem_migration_flags flags, WAITS_AND_EVENT)
{
    EXTENSION_TRANSFER(clEnqueueMigrateMemINTEL, TRACE_COPY, "migrate",
                       moves_content(flags) ? size : 0, memory, size, flags);
}

static cl_int hook_clEnqueueSVMMemcpyARM(cl_command_queue queue, cl_bool blocking, void *to,
                                         const void *from, size_t size, WAITS_AND_EVENT)
{
    EXTENSION_TRANSFER(clEnqueueSVMMemcpyARM, TRACE_COPY, "copy", size, blocking, to, from, size);
}

static cl_int hook_clEnqueueSVMMemFillARM(cl_command_queue queue, void *memory, const void *pattern,
                                          size_t pattern_size, size_t size, WAITS_AND_EVENT)
{
    EXTENSION_TRANSFER(clEnqueueSVMMemFillARM, TRACE_FILL, "fill", size, memory, pattern,
                       pattern_size, size);
}

static cl_int hook_clEnqueueSVMMapARM(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                                      void *memory, size_t size, WAITS_AND_EVENT)
{
    EXTENSION_TRANSFER(clEnqueueSVMMapARM, TRACE_COPY, "map", size, blocking, flags, memory, size);
}

static cl_int hook_clEnqueueSVMUnmapARM(cl_command_queue queue, void *memory, WAITS_AND_EVENT)
{
    EXTENSION_TRANSFER(clEnqueueSVMUnmapARM, TRACE_COPY, "unmap", 0, memory);
}

#define NAMED(function) #function, hook_##function

const struct extension_hook transfer_extensions[] = {
    {NAMED(clEnqueueMemcpyINTEL)},
    {NAMED(clEnqueueMemFillINTEL)},
    {NAMED(clEnqueueMemsetINTEL)},
    {NAMED(clEnqueueMigrateMemINTEL)},
    {NAMED(clEnqueueSVMMemcpyARM)},
    {NAMED(clEnqueueSVMMemFillARM)},
    {NAMED(clEnqueueSVMMapARM)},
    {NAMED(clEnqueueSVMUnmapARM)},
    {NULL, NULL},
};
