#include "analyzer/input/host/functions.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text.h"

#include <string.h>

#define ASYNC "Async"

/* A name is any of these, then a stem, then perhaps ASYNC, then any versions. */
static const char *const prefixes[] = {"cuda", "cu", "hip", "cl"};

static const char *const stems[TRACE_ACTIVITY_KIND_COUNT] = {
    [TRACE_ACTIVITY_SYNC] = "CtxSynchronize DeviceSynchronize EventSynchronize StreamSynchronize "
                            "ThreadSynchronize Finish WaitForEvents",
    [TRACE_ACTIVITY_COPY] =
        "Memcpy Memcpy2D Memcpy2DFromArray Memcpy2DToArray Memcpy2DUnaligned Memcpy3D "
        "Memcpy3DBatch Memcpy3DPeer MemcpyAtoA MemcpyAtoD MemcpyAtoH MemcpyBatch MemcpyDtoA "
        "MemcpyDtoD MemcpyDtoH MemcpyFromArray MemcpyFromSymbol MemcpyHtoA MemcpyHtoD MemcpyPeer "
        "MemcpyToArray MemcpyToSymbol MemcpyWithStream EnqueueMapBuffer EnqueueMapImage "
        "EnqueueReadBuffer EnqueueReadBufferRect EnqueueReadImage EnqueueSVMMap EnqueueSVMMemcpy "
        "EnqueueWriteBuffer EnqueueWriteBufferRect EnqueueWriteImage",
    [TRACE_ACTIVITY_ALLOCATION] =
        "Array3DCreate ArrayCreate ArrayDestroy Free FreeArray FreeHost HostAlloc HostFree "
        "HostMalloc HostRegister HostUnregister Malloc Malloc3D Malloc3DArray MallocArray "
        "MallocFromPool MallocHost MallocManaged MallocPitch MemAddressFree MemAddressReserve "
        "MemAlloc MemAllocFromPool MemAllocHost MemAllocManaged MemAllocPitch MemCreate MemFree "
        "MemFreeHost MemHostAlloc MemHostRegister MemHostUnregister MemMap MemPoolTrimTo "
        "MemRelease MemSetAccess MemUnmap CreateBuffer CreateBufferWithProperties CreateImage "
        "CreateImage2D CreateImage3D CreateImageWithProperties ReleaseMemObject SVMAlloc SVMFree",
    [TRACE_ACTIVITY_COMPILE] =
        "GraphExecUpdate GraphInstantiate GraphInstantiateWithFlags GraphInstantiateWithParams "
        "LibraryLoadData LibraryLoadFromFile LinkAddData LinkAddFile LinkComplete ModuleLoad "
        "ModuleLoadData ModuleLoadDataEx ModuleLoadFatBinary StreamBeginCapture "
        "StreamBeginCaptureToGraph StreamEndCapture BuildProgram CompileProgram "
        "CreateProgramWithBinary CreateProgramWithIL LinkProgram",
};

/* The system calls in which a thread can sleep, and then the C library's ways to make them. */
static const char *const waits =
    "accept accept4 clock_nanosleep connect epoll_pwait epoll_wait fdatasync flock fsync futex "
    "io_getevents io_uring_enter ioctl msync nanosleep open openat pause poll ppoll pread64 preadv "
    "pselect6 pwrite64 pwritev read readv recvfrom recvmsg select semop semtimedop sendfile "
    "sendmsg sendto wait4 waitid write writev "
    "fflush fgets fopen fopen64 fread fwrite getc open64 pread pselect pthread_barrier_wait "
    "pthread_cond_clockwait pthread_cond_timedwait pthread_cond_wait pthread_join "
    "pthread_mutex_lock pthread_rwlock_rdlock pthread_rwlock_wrlock pwrite recv sem_clockwait "
    "sem_timedwait sem_wait send sleep system usleep wait waitpid";

/* The length of the name without its _v3020, _v2 or _ptsz. */
static size_t unversioned_length(const char *name)
{
    size_t length = strlen(name);

    for (const char *mark; (mark = memrchr(name, '_', length)); length = mark - name) {
        const char *part = mark + 1;
        size_t size = name + length - part;
        bool is_version = size > 1 && *part == 'v' && strspn(part + 1, "0123456789") == size - 1;

        if (!is_version && !text_is_listed("ptsz ptds", part, size))
            break;
    }
    return length;
}

static enum function_work work_of(const char *name)
{
    if (strstr(name, "Launch") && !strstr(name, "HostFunc"))
        return strstr(name, "GraphLaunch") ? QUEUES_GRAPH : QUEUES_KERNEL;
    return strstr(name, "Memcpy") || strstr(name, "Memset") ? QUEUES_TRANSFER : QUEUES_NOTHING;
}

static void find_stem(struct function *function, const char *stem, size_t length)
{
    bool is_async =
        length > strlen(ASYNC) && !memcmp(stem + length - strlen(ASYNC), ASYNC, strlen(ASYNC));

    for (int kind = 0; kind < TRACE_ACTIVITY_KIND_COUNT; kind++)
        if (stems[kind] && text_is_listed(stems[kind], stem, length - is_async * strlen(ASYNC)))
            function->activity = kind;
    function->is_async = is_async && function->activity == TRACE_ACTIVITY_COPY;
}

struct function function_of(const char *name)
{
    struct function function = {.name = name, .queues = work_of(name), .activity = NO_ACTIVITY};

    if (function.queues >= QUEUES_KERNEL)
        return function;
    function.length = unversioned_length(name);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t size = strlen(prefixes[i]);

        if (size < function.length && !memcmp(name, prefixes[i], size) && name[size] < 'a') {
            find_stem(&function, name + size, function.length - size);
            return function;
        }
    }
    if (text_is_listed(waits, name, function.length))
        function.activity = TRACE_ACTIVITY_SLEEPING;
    return function;
}

bool function_is_public(const char *name)
{
    return function_of(name).activity != NO_ACTIVITY;
}
