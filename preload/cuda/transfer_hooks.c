/* The driver's calls that copy or fill memory. */
#include "preload/cuda/launch.h"
#include "preload/recorder/activity.h"

#include <assert.h>

static struct call *start_transfer(struct call *call, const char *name, uint64_t bytes)
{
    static struct stratum pinned_copies; /* pageable ones get their stacks as activities */

    if (call) {
        if (launch_of(call)->transfer.memory == TRACE_LANE_PINNED)
            recorder_enter_draw(&pinned_copies);
        launch_of(call)->transfer.name = name;
        launch_of(call)->transfer.bytes = bytes;
        launch_start(call);
    }
    return call;
}

/* Where a copy reads or writes. */
struct end {
    CUmemorytype type; /* CU_MEMORYTYPE_UNIFIED if only the address tells */
    CUdeviceptr address;
};

#define ON_DEVICE ((struct end){CU_MEMORYTYPE_DEVICE, 0})
#define ON_HOST(address) ((struct end){CU_MEMORYTYPE_HOST, (CUdeviceptr)(address)})
#define ANYWHERE(address) ((struct end){CU_MEMORYTYPE_UNIFIED, address})

/* Whether the end is on the host. If so, notes what memory it is. */
static bool examine(struct launch *launch, struct end end)
{
    if (end.type != CU_MEMORYTYPE_UNIFIED && end.type != CU_MEMORYTYPE_HOST)
        return false;

    unsigned found = 0; /* stays 0 for memory that CUDA has never seen */
    CUresult result =
        CU(cuPointerGetAttributes)(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
                                   &(void *){&found}, end.address);
    if (found && found != CU_MEMORYTYPE_HOST && end.type != CU_MEMORYTYPE_HOST)
        return false;

    launch->transfer.has_host_end = true;
    if (result == CUDA_SUCCESS && !found)
        launch->transfer.memory = TRACE_LANE_PAGEABLE;
    else if (found == CU_MEMORYTYPE_HOST && !launch->transfer.memory)
        launch->transfer.memory = TRACE_LANE_PINNED;
    return true;
}

static struct call *start_copy(struct call *call, struct end to, struct end from, uint64_t bytes)
{
    static const char *const names[2][2] = {{"DtoD", "DtoH"}, {"HtoD", "HtoH"}};

    if (!call)
        return NULL;
    recorder_expect_delay();
    bool is_from_host = examine(launch_of(call), from), is_to_host = examine(launch_of(call), to);
    return start_transfer(call, names[is_from_host][is_to_host], bytes);
}

static struct call *start_batch(struct call *call, const CUdeviceptr *to, const CUdeviceptr *from,
                                const size_t *sizes, size_t count)
{
    uint64_t bytes = 0;

    if (!call || !to || !from || !sizes)
        return start_transfer(call, "copy", 0);
    if (count == 1)
        return start_copy(call, ANYWHERE(*to), ANYWHERE(*from), *sizes);
    for (size_t i = 0; i < count; i++)
        bytes += sizes[i];
    launch_of(call)->transfer.is_batch = true;
    return start_transfer(call, "copy", bytes);
}

/* CUDA_MEMCPY3D_BATCH_OP, which toolkits before 12.8 lack. */
struct box {
    struct operand {
        enum {
            OPERAND_POINTER = 1,
            OPERAND_ARRAY
        } type;
        CUdeviceptr address;
        size_t placing[3];
    } from, to;
    size_t width, height, depth;
    unsigned options[2];
};

#if CUDA_VERSION >= 12080
static_assert(sizeof(struct box) == sizeof(CUDA_MEMCPY3D_BATCH_OP) &&
                  offsetof(struct box, width) == offsetof(CUDA_MEMCPY3D_BATCH_OP, extent),
              "a box is laid out as cuda.h has it");
#endif

static struct end end_of(const struct operand *operand)
{
    return operand->type == OPERAND_ARRAY ? ON_DEVICE : ANYWHERE(operand->address);
}

/* 0 if an array takes part: the sizes then count its elements. */
static uint64_t bytes_of(const struct box *box)
{
    bool is_plain = box->from.type == OPERAND_POINTER && box->to.type == OPERAND_POINTER;
    return is_plain ? (uint64_t)box->width * box->height * box->depth : 0;
}

static struct call *start_boxes(struct call *call, const void *operations, size_t count)
{
    const struct box *boxes = operations;
    uint64_t bytes = 0;

    if (!call || !boxes)
        return start_transfer(call, "copy", 0);
    if (count == 1)
        return start_copy(call, end_of(&boxes->to), end_of(&boxes->from), bytes_of(boxes));
    for (size_t i = 0; i < count; i++)
        bytes += bytes_of(&boxes[i]);
    launch_of(call)->transfer.is_batch = true;
    return start_transfer(call, "copy", bytes);
}

#define BEGIN(kind) launch_begin(kind, 1, stream, per_thread)
#define NAMED(name, bytes) start_transfer(BEGIN(TRACE_COPY), name, bytes)
#define FILL(bytes) start_transfer(BEGIN(TRACE_FILL), "fill", bytes)
#define COPY(to, from, bytes) start_copy(BEGIN(TRACE_COPY), to, from, bytes)
#define END(copy, side)                             \
    ((copy)->side##MemoryType == CU_MEMORYTYPE_HOST \
         ? ON_HOST((copy)->side##Host)              \
         : (struct end){(copy)->side##MemoryType, (copy)->side##Device})
#define DESCRIBED(copy, depth)                                                                   \
    ((copy)                                                                                      \
         ? COPY(END(copy, dst), END(copy, src), (copy)->WidthInBytes * (copy)->Height * (depth)) \
         : NULL)

/* What `stream` means in the hooks that have no such parameter: the default one. */
static const CUstream stream = NULL;

#define UNWRAP(...) __VA_ARGS__

/* When the call began, if it holds its caller; otherwise 0. A function without Async in its name
 * does so if the host's memory takes part, and any function does if that memory is pageable. */
static int64_t held_since_ns(const struct call *call, bool is_async)
{
    if (!call)
        return 0;
    const struct launch *launch = launch_of(call);
    bool holds =
        is_async ? launch->transfer.memory == TRACE_LANE_PAGEABLE : launch->transfer.has_host_end;
    return holds ? call->call_ns : 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HOOK(function, is_twin, is_async, parameters, arguments, begin)                          \
    EXPORT CUresult function parameters                                                          \
    {                                                                                            \
        static struct timed_function timed = {.symbol = #function, .kind = TRACE_ACTIVITY_COPY}; \
        const bool per_thread = is_twin;                                                         \
        struct call *call = begin;                                                               \
        int64_t began_ns = held_since_ns(call, is_async);                                        \
        CUresult result = launch_end(call, CU(function) arguments);                              \
        if (began_ns)                                                                            \
            activity_record(&timed, began_ns);                                                   \
        return result;                                                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* A function and its twin for the per-thread default stream. */
#define BLOCKING_HOOKS(function, ...) \
    HOOK(function, false, false, __VA_ARGS__) HOOK(function##_ptds, true, false, __VA_ARGS__)
#define ASYNC_HOOKS(function, ...) \
    HOOK(function, false, true, __VA_ARGS__) HOOK(function##_ptsz, true, true, __VA_ARGS__)

#define TRANSFER_HOOKS(blocking, async, parameters, arguments, begin) \
    BLOCKING_HOOKS(blocking, parameters, arguments, begin)            \
    ASYNC_HOOKS(async, (UNWRAP parameters, CUstream stream), (UNWRAP arguments, stream), begin)

#define FILL_HOOKS(bits, type)                                                              \
    TRANSFER_HOOKS(cuMemsetD##bits##_v2, cuMemsetD##bits##Async,                            \
                   (CUdeviceptr to, type value, size_t count), (to, value, count),          \
                   FILL(count * sizeof value))                                              \
    TRANSFER_HOOKS(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                        \
                   (CUdeviceptr to, size_t pitch, type value, size_t width, size_t height), \
                   (to, pitch, value, width, height), FILL(width *height * sizeof value))

#pragma GCC diagnostic ignored "-Wshadow"

/* clang-format off */
TRANSFER_HOOKS(cuMemcpy, cuMemcpyAsync,
               (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes),
               COPY(ANYWHERE(to), ANYWHERE(from), bytes))
TRANSFER_HOOKS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2,
               (CUdeviceptr to, const void *from, size_t bytes), (to, from, bytes),
               COPY(ON_DEVICE, ON_HOST(from), bytes))
TRANSFER_HOOKS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2,
               (void *to, CUdeviceptr from, size_t bytes), (to, from, bytes),
               COPY(ON_HOST(to), ON_DEVICE, bytes))
TRANSFER_HOOKS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2,
               (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes),
               NAMED("DtoD", bytes))
TRANSFER_HOOKS(cuMemcpyPeer, cuMemcpyPeerAsync,
               (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                size_t bytes),
               (to, to_context, from, from_context, bytes),
               NAMED("PtoP", bytes))
TRANSFER_HOOKS(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *copy), (copy),
               DESCRIBED(copy, 1))
BLOCKING_HOOKS(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *copy), (copy),
               DESCRIBED(copy, 1))
TRANSFER_HOOKS(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *copy), (copy),
               DESCRIBED(copy, copy->Depth))
TRANSFER_HOOKS(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, (const CUDA_MEMCPY3D_PEER *copy), (copy),
               copy ? NAMED("PtoP", copy->WidthInBytes * copy->Height * copy->Depth) : NULL)
TRANSFER_HOOKS(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2,
               (CUarray to, size_t offset, const void *from, size_t bytes),
               (to, offset, from, bytes), COPY(ON_DEVICE, ON_HOST(from), bytes))
TRANSFER_HOOKS(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2,
               (void *to, CUarray from, size_t offset, size_t bytes),
               (to, from, offset, bytes), COPY(ON_HOST(to), ON_DEVICE, bytes))
BLOCKING_HOOKS(cuMemcpyDtoA_v2, (CUarray to, size_t offset, CUdeviceptr from, size_t bytes),
               (to, offset, from, bytes), NAMED("DtoD", bytes))
BLOCKING_HOOKS(cuMemcpyAtoD_v2, (CUdeviceptr to, CUarray from, size_t offset, size_t bytes),
               (to, from, offset, bytes), NAMED("DtoD", bytes))
BLOCKING_HOOKS(cuMemcpyAtoA_v2,
               (CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes),
               (to, to_offset, from, from_offset, bytes), NAMED("DtoD", bytes))
ASYNC_HOOKS(cuMemcpyBatchAsync, (CUDA_BATCH, size_t *culprit, CUstream stream),
            (to, from, sizes, count, attributes, attribute_starts, attribute_count, culprit, stream),
            start_batch(BEGIN(TRACE_COPY), to, from, sizes, count))
ASYNC_HOOKS(cuMemcpyBatchAsync_v2, (CUDA_BATCH, CUstream stream),
            (to, from, sizes, count, attributes, attribute_starts, attribute_count, stream),
            start_batch(BEGIN(TRACE_COPY), to, from, sizes, count))
ASYNC_HOOKS(cuMemcpyWithAttributesAsync,
            (CUdeviceptr to, CUdeviceptr from, size_t bytes,
             struct CUmemcpyAttributes_st *attributes, CUstream stream),
            (to, from, bytes, attributes, stream),
            start_batch(BEGIN(TRACE_COPY), &to, &from, &bytes, 1))
ASYNC_HOOKS(cuMemcpy3DBatchAsync,
            (CUDA_BOXES, size_t *culprit, unsigned long long flags, CUstream stream),
            (count, boxes, culprit, flags, stream), start_boxes(BEGIN(TRACE_COPY), boxes, count))
ASYNC_HOOKS(cuMemcpy3DBatchAsync_v2, (CUDA_BOXES, unsigned long long flags, CUstream stream),
            (count, boxes, flags, stream), start_boxes(BEGIN(TRACE_COPY), boxes, count))
ASYNC_HOOKS(cuMemcpy3DWithAttributesAsync,
            (struct CUDA_MEMCPY3D_BATCH_OP_st *box, unsigned long long flags, CUstream stream),
            (box, flags, stream), start_boxes(BEGIN(TRACE_COPY), box, 1))
FILL_HOOKS(8, unsigned char)
FILL_HOOKS(16, unsigned short)
FILL_HOOKS(32, unsigned int)
/* clang-format on */
