#include "analyzer/input/host/functions.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text.h"

#include <ctype.h>
#include <string.h>

#define ASYNC "Async"

/* A name is any of these, then a stem, then perhaps ASYNC, then any versions. */
static const char *const prefixes[] = {"cuda", "cu", "hip", "cl"};

static const char *const stems[TRACE_ACTIVITY_KIND_COUNT] = {
    [TRACE_ACTIVITY_SYNC] = "CtxSynchronize DeviceSynchronize EventSynchronize StreamSynchronize "
                            "ThreadSynchronize Finish WaitForEvents",
    [TRACE_ACTIVITY_COPY] =
        "Memcpy Memcpy2D Memcpy2DFromArray Memcpy2DToArray Memcpy2DUnaligned Memcpy3D "
        "Memcpy3DBatch Memcpy3DPeer Memcpy3DWithAttributes MemcpyAtoA MemcpyAtoD MemcpyAtoH "
        "MemcpyBatch MemcpyDtoA MemcpyDtoD MemcpyDtoH MemcpyFromArray MemcpyFromSymbol MemcpyHtoA "
        "MemcpyHtoD MemcpyPeer MemcpyToArray MemcpyToSymbol MemcpyWithAttributes MemcpyWithStream "
        "EnqueueMapBuffer EnqueueMapImage EnqueueMemcpyINTEL EnqueueReadBuffer "
        "EnqueueReadBufferRect EnqueueReadImage EnqueueSVMMap EnqueueSVMMapARM EnqueueSVMMemcpy "
        "EnqueueSVMMemcpyARM EnqueueWriteBuffer EnqueueWriteBufferRect EnqueueWriteImage",
    [TRACE_ACTIVITY_ALLOCATION] =
        "Array3DCreate ArrayCreate ArrayDestroy Free FreeArray FreeHost HostAlloc HostFree "
        "HostMalloc HostRegister HostUnregister Malloc Malloc3D Malloc3DArray MallocArray "
        "MallocFromPool MallocHost MallocManaged MallocPitch MemAddressFree MemAddressReserve "
        "MemAlloc MemAllocFromPool MemAllocHost MemAllocManaged MemAllocPitch MemCreate MemFree "
        "MemFreeHost MemHostAlloc MemHostRegister MemHostUnregister MemMap MemPoolCreate "
        "MemPoolDestroy MemPoolTrimTo MemRelease MemSetAccess MemUnmap MipmappedArrayCreate "
        "MipmappedArrayDestroy CreateBuffer CreateBufferWithProperties CreateImage CreateImage2D "
        "CreateImage3D CreateImageWithProperties ReleaseMemObject SVMAlloc SVMFree",
    [TRACE_ACTIVITY_COMPILE] =
        "FuncLoad GraphExecDestroy GraphExecUpdate GraphInstantiate GraphInstantiateWithFlags "
        "GraphInstantiateWithParams GraphUpload LibraryLoadData LibraryLoadFromFile LibraryUnload "
        "LinkAddData LinkAddFile LinkComplete ModuleLoad ModuleLoadData ModuleLoadDataEx "
        "ModuleLoadFatBinary ModuleUnload StreamBeginCapture StreamBeginCaptureToGraph "
        "StreamEndCapture BuildProgram CompileProgram CreateProgramWithBinary CreateProgramWithIL "
        "LinkProgram",
};

/* The system calls in which a thread can sleep, and then the C library's ways to make them. */
static const char *const waits =
    "accept accept4 clock_nanosleep connect epoll_pwait epoll_wait fdatasync flock fsync "
    "futex io_getevents io_uring_enter ioctl mq_timedreceive msgrcv msync nanosleep open "
    "openat pause poll ppoll pread64 preadv pselect6 pwrite64 pwritev read readv recvfrom "
    "recvmmsg recvmsg rt_sigsuspend rt_sigtimedwait select semop semtimedop sendfile sendmsg "
    "sendto splice sync wait4 waitid write writev fflush fgets fopen fopen64 fread fwrite "
    "getc open64 pread pselect pthread_barrier_wait pthread_cond_clockwait "
    "pthread_cond_timedwait pthread_cond_wait pthread_join pthread_mutex_lock "
    "pthread_rwlock_rdlock pthread_rwlock_wrlock pwrite recv sem_clockwait sem_timedwait "
    "sem_wait send sleep system usleep wait waitpid";

/* What the recorder can see take long, but a profile has in great numbers without any wait. */
static const char *const other_stems =
    "GraphExecChildGraphNodeSetParams GraphExecKernelNodeSetParams "
    "GraphExecMemcpyNodeSetParams GraphExecMemsetNodeSetParams GraphExecNodeSetParams "
    "GraphNodeSetEnabled KernelGetFunction LibraryGetKernel LibraryGetModule MemsetD16 "
    "MemsetD2D16 MemsetD2D32 MemsetD2D8 MemsetD32 MemsetD8 ModuleGetFunction";
static const char *const other_system_calls =
    "clone close fallocate fcntl ftruncate getdents64 madvise mkdir mkdirat mlock mmap "
    "mprotect munmap newfstatat rename stat unlink unlinkat vfork";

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

    length -= is_async * strlen(ASYNC);
    for (int kind = 0; kind < TRACE_ACTIVITY_KIND_COUNT; kind++)
        if (stems[kind] && text_is_listed(stems[kind], stem, length))
            function->activity = kind;
    function->is_async = is_async && function->activity == TRACE_ACTIVITY_COPY;
    function->is_public =
        function->activity != NO_ACTIVITY || text_is_listed(other_stems, stem, length);
}

struct function function_of(const char *name)
{
    struct function function = {.name = name, .queues = work_of(name), .activity = NO_ACTIVITY};

    if (function.queues >= QUEUES_KERNEL)
        return function;
    function.length = unversioned_length(name);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t size = strlen(prefixes[i]);

        if (size < function.length && !memcmp(name, prefixes[i], size) &&
            isupper((unsigned char)name[size])) {
            find_stem(&function, name + size, function.length - size);
            return function;
        }
    }
    if (text_is_listed(waits, name, function.length))
        function.activity = TRACE_ACTIVITY_SLEEPING;
    function.is_public = function.activity != NO_ACTIVITY ||
                         text_is_listed(other_system_calls, name, function.length);
    return function;
}
