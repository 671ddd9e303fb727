/* The fake driver. Its devices are two MIG slices of one GPU, and it is as strict about green
 * contexts as 12.8's header says.
 *
 *     FAKE_CUDA_OLD         it cannot name a function, like drivers before 12.3
 *     FAKE_CUDA_SECRETIVE   it does not tell a stream's context
 *     FAKE_CUDA_SLOW_BUILD  a graph that the device steers takes half a second to instantiate
 *     FAKE_CUDA_NESTED      each kernel launches another */
#include "tests/cuda/fake/fake.h"

#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

/* An older one is built with the .map file that hides what it lacks. */
#ifndef RELEASE
#define RELEASE CUDA_VERSION
#endif

#define DEVICES 2
#define MOST_NODES 16
#define LATENCY_NS 2000
#define NEIGHBOUR_TURN_NS 2000000
#define NEIGHBOUR_STAY_NS 150000000

struct CUstream_st {
    CUcontext context;
    unsigned number;
    _Atomic uint64_t idle_ns; /* when its work ends */
    CUgraph capture;
};

struct CUctx_st {
    CUdevice device;
    int references, attached;
    unsigned life; /* events of an earlier one are dead */
    struct CUstream_st legacy;
    _Atomic uint64_t idle_ns;
};

struct CUevent_st {
    CUcontext context;
    unsigned life;
    _Atomic uint64_t time_ns;
};

struct CUfunc_st {
    const char *name;
    struct CUfunc_st *loaded; /* set in a CUkernel */
};

struct CUmod_st {
    struct CUfunc_st function;
};

struct CUgraphNode_st {
    CUgraphNodeType type;
    CUDA_KERNEL_NODE_PARAMS_v2 sizes;
    uint64_t duration_ns;
    unsigned *counter;
    size_t place;
    bool is_disabled, is_updatable;
    CUgraph body;          /* of a conditional node, whose condition never holds */
    CUevent before, after; /* in place of nodes that record them */
};

struct CUgraph_st {
    bool is_known_to_tool, is_gone;
    bool is_steered; /* the device can launch it, update it or choose its course */
    size_t count;
    struct CUgraphNode_st nodes[MOST_NODES];
};

struct fake_tool fake_tool;
_Atomic unsigned fake_captures_begun;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st contexts[DEVICES], own_context, green_context;
/* Handles are handed out again as soon as they are free, as the real driver does. */
static struct CUmod_st modules[16];
static atomic_uint stream_count, captures;
static atomic_bool capture_is_spoiled;
static _Thread_local CUcontext stack[8];
static _Thread_local int depth;
static _Thread_local bool has_built_a_graph;
static _Atomic(CUstream) freed_stream;
static void *pinned; /* the latest such allocation: all other memory passes for pageable */
static _Thread_local struct CUstream_st own_stream;
static _Thread_local CUstreamCaptureMode capture_mode;

uint64_t fake_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static CUresult wait_until(uint64_t time_ns)
{
    while (fake_now_ns() < time_ns)
        usleep(50);
    return CUDA_SUCCESS;
}

static CUstream resolve(CUstream stream, bool per_thread)
{
    if (stream == CU_STREAM_PER_THREAD || (!stream && per_thread)) {
        if (own_stream.context != stack[depth])
            own_stream = (struct CUstream_st){.context = stack[depth], .number = ++stream_count};
        return &own_stream;
    }
    return stream && stream != CU_STREAM_LEGACY ? stream : &stack[depth]->legacy;
}

static void announce(const char *symbol)
{
    if (fake_tool.on_call)
        fake_tool.on_call(symbol);
}

/* The lock is held. A neighbour makes an idle stream wait for its turn, and leaves after a while.
 */
static uint64_t start_of(CUstream stream, uint64_t soonest_ns)
{
    static uint64_t first_ns;

    if (!first_ns)
        first_ns = soonest_ns;
    if (stream->idle_ns > soonest_ns)
        return stream->idle_ns;
    if (soonest_ns < first_ns + NEIGHBOUR_STAY_NS && getenv("FAKE_CUDA_NEIGHBOUR"))
        stream->idle_ns = soonest_ns += NEIGHBOUR_TURN_NS;
    return soonest_ns;
}

static void schedule(CUstream stream, struct fake_work work, uint64_t duration_ns)
{
    pthread_mutex_lock(&lock);
    work.start_ns = start_of(stream, fake_now_ns() + LATENCY_NS);
    stream->idle_ns = work.end_ns = work.start_ns + duration_ns + 500;
    if (stream->context->idle_ns < work.end_ns)
        stream->context->idle_ns = work.end_ns;
    work.device = stream->context->device;
    work.stream = stream->number;
    if (fake_tool.on_work)
        fake_tool.on_work(&work);
    pthread_mutex_unlock(&lock);
}

static void run_node(CUstream stream, const struct CUgraphNode_st *node)
{
    const CUDA_KERNEL_NODE_PARAMS_v2 *sizes = &node->sizes;
    struct fake_work work = {.kernel = sizes->func->name,
                             .grid = {sizes->gridDimX, sizes->gridDimY, sizes->gridDimZ},
                             .block = {sizes->blockDimX, sizes->blockDimY, sizes->blockDimZ}};

    if (node->before)
        cuEventRecord(node->before, stream);
    __atomic_fetch_add(node->counter, 1, __ATOMIC_RELAXED);
    if (getenv("FAKE_CUDA_NESTED"))
        schedule(stream, (struct fake_work){.kernel = "child", .is_child = true}, 0);
    schedule(stream, work, node->duration_ns);
    if (node->after)
        cuEventRecord(node->after, stream);
}

/* Every kernel takes a duration and the address of a counter. */
static CUresult parameter(size_t index, size_t *offset, size_t *size)
{
    *size = sizeof(uint64_t);
    *offset = index * *size;
    return index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static bool makes_updatable(const CUlaunchConfig *config)
{
#if CUDA_VERSION >= 13000
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
            return config->attrs[i].value.deviceUpdatableKernelNode.deviceUpdatable;
#endif
    return false;
}

static CUgraphNode add_node(CUgraph graph, struct CUgraphNode_st node)
{
    node.place = graph->count++;
    graph->nodes[node.place] = node;
    return &graph->nodes[node.place];
}

static CUresult launch(const char *symbol, CUfunction function, const CUlaunchConfig *config,
                       void **values, void **extra)
{
    announce(symbol);
    if (!function || !config)
        return function ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE;
    if (config->blockDimX > 1024 || (!values && !extra))
        return CUDA_ERROR_INVALID_VALUE;

    CUstream stream = resolve(config->hStream, strstr(symbol, "_ptsz"));
    struct CUgraphNode_st node = {
        .sizes = {.func = function},
        .duration_ns = *(uint64_t *)(values ? values[0] : extra[1]),
        .counter = values ? *(unsigned **)values[1] : ((unsigned **)extra[1])[1],
        .is_updatable = makes_updatable(config),
    };
    memcpy(&node.sizes.gridDimX, &config->gridDimX, 7 * sizeof(unsigned));
    if (stream->capture)
        add_node(stream->capture, node);
    else
        run_node(stream, &node);
    return CUDA_SUCCESS;
}

static CUresult build_graph(void)
{
    has_built_a_graph = true;
    return stack[depth] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static bool has_steered_node(CUgraph graph)
{
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].body || graph->nodes[i].is_updatable)
            return true;
    return false;
}

static CUresult instantiate(CUgraphExec *handle, CUgraph graph, unsigned long long flags)
{
    graph->is_steered =
        has_steered_node(graph) || flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
    graph->is_known_to_tool = fake_tool.on_call;
    if (graph->is_steered && getenv("FAKE_CUDA_SLOW_BUILD"))
        usleep(500000);
    *handle = (CUgraphExec)graph;
    return build_graph();
}

static CUresult replay(const char *symbol, CUgraph graph, CUstream stream)
{
    announce(symbol);
    if (has_built_a_graph && fake_tool.on_call && CUDA_VERSION >= 13000)
        errx(4, "this thread has built or changed a graph, so CUPTI would leak");
    if (graph && graph->is_gone)
        errx(4, "a graph was replayed after it was destroyed");
    if (graph && fake_tool.on_call && !graph->is_known_to_tool)
        errx(4, "CUPTI started after this graph was instantiated, which can make it fail");
    for (size_t i = 0; graph && i < graph->count; i++)
        if (!graph->nodes[i].is_disabled && !graph->nodes[i].body)
            run_node(resolve(stream, strstr(symbol, "_ptsz")), &graph->nodes[i]);
    return graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* With no source it fills with zeros. */
static CUresult transfer(const char *symbol, int kind, void *to, const void *from, size_t bytes)
{
    CUstream stream = resolve(NULL, strstr(symbol, "_ptds"));

    announce(symbol);
    schedule(stream, (struct fake_work){.copy_kind = kind, .bytes = bytes}, bytes);
    from ? memcpy(to, from, bytes) : memset(to, 0, bytes);
    return wait_until(stream->idle_ns);
}

/* It moves nothing. From pageable memory it takes four times as long, and holds its caller. */
static CUresult upload(const char *symbol, const void *from, size_t bytes, CUstream handle)
{
    CUstream stream = resolve(handle, strstr(symbol, "_ptsz"));

    announce(symbol);
    schedule(stream, (struct fake_work){.copy_kind = 1, .bytes = bytes},
             from == pinned ? bytes : 4 * bytes);
    return from == pinned ? CUDA_SUCCESS : wait_until(stream->idle_ns);
}

#if CUDA_VERSION >= 13000
/* `how` is CUPTI's kind of copy. An array is its memory. */
#define COPY(how, to, from, bytes) \
    transfer(__func__, how, (void *)(to), (const void *)(from), bytes)

static CUresult copy_batch(CUdeviceptr *to, CUdeviceptr *from, const size_t *sizes, size_t count,
                           CUstream stream)
{
    announce("cuMemcpyBatchAsync");
    for (size_t i = 0; i < count; i++) {
        schedule(stream, (struct fake_work){.copy_kind = 8, .bytes = sizes[i]}, sizes[i]);
        memcpy((void *)to[i], (void *)from[i], sizes[i]);
    }
    return CUDA_SUCCESS;
}

static CUresult copy_boxes(const CUDA_MEMCPY3D_BATCH_OP *boxes, size_t count, CUstream stream)
{
    announce("cuMemcpy3DBatchAsync");
    for (const CUDA_MEMCPY3D_BATCH_OP *box = boxes; box < boxes + count; box++) {
        size_t bytes = box->extent.width * box->extent.height * box->extent.depth;
        schedule(stream, (struct fake_work){.copy_kind = 8, .bytes = bytes}, bytes);
    }
    return CUDA_SUCCESS;
}
#endif

/* Asking after an event spoils any capture that is under way, unless the thread is relaxed. */
static CUresult event_state(CUevent event)
{
    if (event->life != event->context->life)
        errx(4, "an event was used after the end of its context");
    if (captures && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        capture_is_spoiled = true;
    return event->time_ns <= fake_now_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static void end_context(CUcontext context)
{
    context->life++;
    memset(modules, 0, sizeof modules);
}

static void hold(CUcontext primary, int references)
{
    pthread_mutex_lock(&lock);
    if (!primary->references) {
        primary->device = primary - contexts;
        primary->legacy.context = primary;
    }
    if (!(primary->references += references))
        end_context(primary);
    pthread_mutex_unlock(&lock);
}

static void *find_symbol(const char *name, int version, cuuint64_t flags)
{
    static const char *const twins[] = {"_ptsz", "_ptds", ""};
    int v2_since = strstr(name, "Batch") ? 13000 : strstr(name, "GetProcAddress") ? 12000 : 11000;
    bool has_v2 = strcmp(name, "cuStreamGetCtx") != 0 && version >= v2_since;
    void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), *function = NULL;
    void *(*plain_dlsym)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    char symbol[80];

    if (!plain_dlsym) /* on aarch64 */
        plain_dlsym = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.17");
    for (int i = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? 0 : 2; i < 3; i++)
        for (int v2 = has_v2; v2 >= 0 && !function; v2--) {
            snprintf(symbol, sizeof symbol, "%s%s%s", name, v2 ? "_v2" : "", twins[i]);
            function = plain_dlsym(self, symbol);
        }
    return function;
}

/* A few of a Jetson TX2 under 10.2, and otherwise of an Orin. 0 for one that is not known. */
static int attribute(CUdevice_attribute which)
{
    bool is_tx2 = RELEASE < 11000;

    switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return is_tx2 ? 6 : 8;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return is_tx2 ? 2 : 7;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
        return is_tx2 ? 0 : 16;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
        return is_tx2 ? 0 : 1024;
    default:
        return 0;
    }
}

/* clang-format off */
#define OK return CUDA_SUCCESS
#define SIZES unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared
#define CONFIG (&(CUlaunchConfig){gx, gy, gz, bx, by, bz, shared, stream, NULL, 0})
#define TWINS(name, suffix, parameters, result) \
    CUresult name parameters { return result; } CUresult name##suffix parameters { return result; }

TWINS(cuLaunchKernel, _ptsz, (CUfunction f, SIZES, CUstream stream, void **values, void **extra),
      launch(__func__, f, CONFIG, values, extra))
TWINS(cuLaunchCooperativeKernel, _ptsz, (CUfunction f, SIZES, CUstream stream, void **values),
      launch(__func__, f, CONFIG, values, NULL))
TWINS(cuLaunchKernelEx, _ptsz, (const CUlaunchConfig *config, CUfunction f, void **values, void **extra),
      launch(__func__, f, config, values, extra))
TWINS(cuGraphLaunch, _ptsz, (CUgraphExec graph, CUstream stream), replay(__func__, (CUgraph)graph, stream))
TWINS(cuMemcpyHtoD_v2, _ptds, (CUdeviceptr to, const void *from, size_t bytes),
      transfer(__func__, 1, (void *)to, from, bytes))
TWINS(cuMemcpyHtoDAsync_v2, _ptsz, (CUdeviceptr to, const void *from, size_t bytes, CUstream stream),
      upload(__func__, from, bytes, stream))
TWINS(cuMemcpyDtoH_v2, _ptds, (void *to, CUdeviceptr from, size_t bytes),
      transfer(__func__, 2, to, (void *)from, bytes))
TWINS(cuMemsetD32_v2, _ptds, (CUdeviceptr to, unsigned value, size_t count),
      transfer(__func__, 0, (void *)to, NULL, count * 4))
TWINS(cuStreamSynchronize, _ptsz, (CUstream stream),
      wait_until(resolve(stream, strstr(__func__, "_ptsz"))->idle_ns))

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{ if (RELEASE < 12000 && version > RELEASE) return CUDA_ERROR_INVALID_VALUE;
  *function = find_symbol(name, version, flags); return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND; }
CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{ *function = find_symbol(name, version, flags); OK; }

CUresult cuInit(unsigned flags) { OK; }
CUresult cuDriverGetVersion(int *version) { *version = RELEASE; OK; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device)
{ int known = attribute(which); if (!known) return CUDA_ERROR_INVALID_VALUE; *value = known; OK; }
CUresult cuDeviceGetCount(int *count) { *count = DEVICES; OK; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { snprintf(name, size, "Fake GPU"); OK; }
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) { memset(uuid, RELEASE < 11000 ? 0xa0 + device : 0x90, sizeof *uuid); OK; }
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) { memset(uuid, 0xa0 + device, sizeof *uuid); OK; }
CUresult cuGetErrorName(CUresult error, const char **name)
{ *name = error == CUDA_ERROR_INVALID_VALUE ? "CUDA_ERROR_INVALID_VALUE" : NULL; return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }
CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) { *address = (CUdeviceptr)malloc(bytes); OK; }
CUresult cuMemFree_v2(CUdeviceptr address) { wait_until(stack[depth]->idle_ns); free((void *)address); OK; }
CUresult cuMemAllocHost_v2(void **memory, size_t bytes) { *memory = pinned = malloc(bytes); OK; }
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *which, void **values, CUdeviceptr address)
{ *(unsigned *)*values = (void *)address == pinned ? CU_MEMORYTYPE_HOST : 0; OK; }

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{ *context = &contexts[device]; hold(*context, 1); OK; }
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) { hold(&contexts[device], -1); usleep(300); OK; }
CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) { end_context(&contexts[device]); OK; }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return cuDevicePrimaryCtxRelease_v2(device); }
CUresult cuDevicePrimaryCtxReset(CUdevice device) { return cuDevicePrimaryCtxReset_v2(device); }
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{ *active = contexts[device].references > 0; OK; }
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{ own_context.legacy.context = stack[depth] = *context = &own_context; OK; }
CUresult cuCtxDestroy_v2(CUcontext context) { context->life++; OK; }
CUresult cuCtxAttach(CUcontext *context, unsigned flags) { *context = stack[depth]; (*context)->attached++; OK; }
CUresult cuCtxDetach(CUcontext context) { if (context->attached) context->attached--; else context->life++; OK; }
CUresult cuCtxSetCurrent(CUcontext context) { stack[depth] = context; OK; }
CUresult cuCtxPushCurrent_v2(CUcontext context) { stack[++depth] = context; OK; }
CUresult cuCtxPopCurrent_v2(CUcontext *context) { *context = stack[depth--]; OK; }
CUresult cuCtxGetCurrent(CUcontext *context)
{ *context = stack[depth]; if (fake_tool.on_return) fake_tool.on_return(); OK; }
CUresult cuCtxGetDevice(CUdevice *device) { *device = stack[depth]->device; OK; }
CUresult cuCtxSynchronize(void) { return wait_until(stack[depth]->idle_ns); }

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{ pthread_mutex_lock(&lock); for (*module = modules; (*module)->function.name;) ++*module;
  (*module)->function.name = ""; pthread_mutex_unlock(&lock); OK; }
CUresult cuModuleLoad(CUmodule *module, const char *path) { return cuModuleLoadData(module, path); }
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{ static void *const for_the_runtime[] = {cuModuleLoadData}; *table = for_the_runtime; OK; }
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{ *function = &module->function; (*function)->name = strdup(name); OK; }
CUresult cuModuleUnload(CUmodule module) { module->function.name = NULL; OK; }
CUresult cuFuncGetName(const char **name, CUfunction function)
{ if (getenv("FAKE_CUDA_OLD")) return CUDA_ERROR_NOT_FOUND; *name = function->name; OK; }
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{ return function->loaded ? CUDA_ERROR_INVALID_HANDLE : parameter(index, offset, size); }
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{ return ((CUfunction)kernel)->loaded ? parameter(index, offset, size) : CUDA_ERROR_INVALID_HANDLE; }
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function)
{ if (function->loaded) return CUDA_ERROR_INVALID_HANDLE; *value = which == CU_FUNC_ATTRIBUTE_NUM_REGS ? 16 :
                                                            which == CU_FUNC_ATTRIBUTE_BINARY_VERSION ? 87 : 0; OK; }
CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options, void **jit_values,
                           unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
{ return cuModuleLoadData((CUmodule *)library, image); }
CUresult cuLibraryUnload(CUlibrary library) { return cuModuleUnload((CUmodule)library); }
CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{ CUfunction handle = malloc(sizeof *handle); cuModuleGetFunction(&handle->loaded, (CUmodule)library, name);
  handle->name = handle->loaded->name; *kernel = (CUkernel)handle; OK; }
CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{ *function = ((CUfunction)kernel)->loaded; return stack[depth] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT; }

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{ if (!(*stream = atomic_exchange(&freed_stream, NULL))) *stream = malloc(sizeof **stream);
  **stream = (struct CUstream_st){.context = stack[depth], .number = ++stream_count}; OK; }
CUresult cuStreamDestroy_v2(CUstream stream) { free(atomic_exchange(&freed_stream, stream)); OK; }
CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{ *context = resolve(stream, false)->context;
  return *context == &green_context || getenv("FAKE_CUDA_SECRETIVE") ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS; }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{ *status = resolve(stream, false)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE; OK; }
CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{ fake_captures_begun++;
  stream->capture = calloc(1, sizeof *stream->capture); captures++; OK; }
CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{ *graph = stream->capture; stream->capture = NULL; captures--;
  return capture_is_spoiled ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS; }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{ CUstreamCaptureMode old = capture_mode; capture_mode = *mode; *mode = old; OK; }

CUresult cuEventCreate(CUevent *event, unsigned flags)
{ *event = calloc(1, sizeof **event); (*event)->context = stack[depth]; (*event)->life = stack[depth]->life; OK; }
CUresult cuEventDestroy_v2(CUevent event) { free(event); OK; }
CUresult cuEventQuery(CUevent event) { return event_state(event); }
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{ *milliseconds = (float)((double)(int64_t)(end->time_ns - start->time_ns) / 1e6);
  return event_state(start) ? CUDA_ERROR_NOT_READY : event_state(end); }

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{ for (size_t i = 0; nodes && i < *count; i++) nodes[i] = &graph->nodes[i]; *count = graph->count; OK; }
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) { *type = node->type; OK; }
CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2 *sizes) { *sizes = node->sizes; OK; }
CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags)
{ return instantiate(handle, graph, flags); }
TWINS(cuGraphInstantiate, _v2, (CUgraphExec *handle, CUgraph graph, CUgraphNode *culprit, char *log, size_t size),
      cuGraphInstantiateWithFlags(handle, graph, 0))
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1 *sizes)
{ memcpy(sizes, &node->sizes, sizeof *sizes); OK; }
CUresult cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode node, unsigned enabled) { node->is_disabled = !enabled; OK; }
CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph, CUgraphExecUpdateResultInfo *outcome) { return build_graph(); }
CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec handle, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2 *sizes)
{ if (!sizes) return CUDA_ERROR_INVALID_VALUE;
  node->duration_ns = *(uint64_t *)sizes->kernelParams[0]; node->counter = *(unsigned **)sizes->kernelParams[1];
  return build_graph(); }
CUresult cuGraphExecDestroy(CUgraphExec handle) { ((CUgraph)handle)->is_gone = true; OK; }
CUresult cuGraphDestroy(CUgraph graph) { OK; }
CUresult cuGraphClone(CUgraph *copy, CUgraph graph)
{ if (graph->is_steered) errx(4, "a graph that the device steers was cloned");
  *copy = malloc(sizeof *graph); **copy = *graph; OK; }
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *before, CUgraphEdgeData *edges, size_t *count)
{ *count = node->place > 0; if (*count) *before = node - 1; OK; }
CUresult cuGraphAddEventRecordNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before, size_t count, CUevent event)
{ *(count ? &(*before)->after : &graph->nodes[0].before) = event; OK; }
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count) { OK; }
CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *all) { *free_bytes = *all = 1 << 30; OK; }

#if CUDA_VERSION >= 13000
CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type) { OK; }
CUresult cuDevSmResourceSplitByCount(CUdevResource *parts, unsigned *count, const CUdevResource *whole,
                                     CUdevResource *rest, unsigned flags, unsigned least) { OK; }
CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *description, CUdevResource *parts, unsigned count) { OK; }
CUresult cuGreenCtxCreate(CUgreenCtx *green, CUdevResourceDesc description, CUdevice device, unsigned flags)
{ green_context.legacy.context = &green_context; *green = (CUgreenCtx)&green_context.life; OK; }
CUresult cuGreenCtxDestroy(CUgreenCtx green) { green_context.life++; OK; }
CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green) { *context = &green_context; OK; }
CUresult cuGreenCtxStreamCreate(CUstream *stream, CUgreenCtx green, unsigned flags, int priority)
{ cuStreamCreate(stream, flags); (*stream)->context = &green_context; OK; }
CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx *green)
{ *green = resolve(stream, false)->context == &green_context ? (CUgreenCtx)&green_context.life : NULL; OK; }

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID which, CUkernelNodeAttrValue *value)
{ if (node->body || which != CU_KERNEL_NODE_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) return CUDA_ERROR_INVALID_VALUE;
  value->deviceUpdatableKernelNode.deviceUpdatable = node->is_updatable; OK; }
CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *handle, CUgraph graph, CUcontext context,
                                        unsigned value, unsigned flags) { *handle = 1; OK; }
CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *before, const CUgraphEdgeData *edges,
                           size_t count, CUgraphNodeParams *contents)
{ *node = add_node(graph, (struct CUgraphNode_st){.type = contents->type, .body = calloc(1, sizeof *graph)});
  contents->conditional.phGraph_out = &(*node)->body; OK; }
CUresult cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *before, size_t count,
                                 const CUDA_KERNEL_NODE_PARAMS_v2 *sizes)
{ *node = add_node(graph, (struct CUgraphNode_st){.sizes = *sizes}); OK; }

CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape) { *array = malloc(shape->Width); OK; }
TWINS(cuMemcpyHtoA_v2, _ptds, (CUarray to, size_t at, const void *from, size_t bytes), COPY(3, (char *)to + at, from, bytes))
TWINS(cuMemcpyAtoH_v2, _ptds, (void *to, CUarray from, size_t at, size_t bytes), COPY(4, to, (char *)from + at, bytes))
TWINS(cuMemcpyAtoA_v2, _ptds, (CUarray to, size_t to_at, CUarray from, size_t at, size_t bytes),
      COPY(5, (char *)to + to_at, (char *)from + at, bytes))
TWINS(cuMemcpyAtoD_v2, _ptds, (CUdeviceptr to, CUarray from, size_t at, size_t bytes), COPY(6, to, (char *)from + at, bytes))
TWINS(cuMemcpyDtoA_v2, _ptds, (CUarray to, size_t at, CUdeviceptr from, size_t bytes), COPY(7, (char *)to + at, from, bytes))
TWINS(cuMemcpyHtoAAsync_v2, _ptsz, (CUarray to, size_t at, const void *from, size_t bytes, CUstream stream),
      COPY(3, (char *)to + at, from, bytes))
TWINS(cuMemcpyAtoHAsync_v2, _ptsz, (void *to, CUarray from, size_t at, size_t bytes, CUstream stream),
      COPY(4, to, (char *)from + at, bytes))

#define BATCH CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, CUmemcpyAttributes *attributes, \
              size_t *starts, size_t attribute_count
TWINS(cuMemcpyBatchAsync, _ptsz, (BATCH, size_t *culprit, CUstream stream), copy_batch(to, from, sizes, count, stream))
TWINS(cuMemcpyBatchAsync_v2, _ptsz, (BATCH, CUstream stream), copy_batch(to, from, sizes, count, stream))
TWINS(cuMemcpyWithAttributesAsync, _ptsz,
      (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUmemcpyAttributes *attributes, CUstream stream),
      copy_batch(&to, &from, &bytes, 1, stream))
TWINS(cuMemcpy3DBatchAsync, _ptsz,
      (size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes, size_t *culprit, unsigned long long flags, CUstream stream),
      copy_boxes(boxes, count, stream))
TWINS(cuMemcpy3DBatchAsync_v2, _ptsz, (size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes, unsigned long long flags, CUstream stream),
      copy_boxes(boxes, count, stream))
TWINS(cuMemcpy3DWithAttributesAsync, _ptsz, (CUDA_MEMCPY3D_BATCH_OP *box, unsigned long long flags, CUstream stream),
      copy_boxes(box, 1, stream))
#endif
/* clang-format on */

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    static atomic_uint records;

    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    stream = resolve(stream, false);
    if (stream->capture || event->context != stream->context || event->life != event->context->life)
        errx(4, "an event was recorded into a capture, or in a context that is not its own");
    pthread_mutex_lock(&lock);
    event->time_ns = start_of(stream, fake_now_ns());
    pthread_mutex_unlock(&lock);
    /* As if the thread lost its core before it could look at the clock. */
    if (getenv("FAKE_CUDA_PREEMPT") && stream != &stream->context->legacy && ++records % 3 == 0)
        usleep(3000);
    return CUDA_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */
