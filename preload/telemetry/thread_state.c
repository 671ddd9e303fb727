#include "preload/telemetry/thread_state.h"

#include "preload/callsite/walk_memory.h"
#include "preload/telemetry/system_file.h"
#include "preload/telemetry/thread_times.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

/* clang-format off */
#define BLOCKING_CALLS(X)                                                                          \
    X(read) X(readv) X(pread64) X(preadv) X(write) X(writev) X(pwrite64) X(pwritev) X(sendfile)    \
    X(splice) X(openat) X(close) X(newfstatat) X(getdents64) X(unlinkat) X(mkdirat) X(ftruncate)   \
    X(fallocate) X(fsync) X(fdatasync) X(sync) X(msync) X(flock) X(fcntl) X(ioctl) X(io_getevents) \
    X(connect) X(accept) X(accept4) X(recvfrom) X(recvmsg) X(recvmmsg) X(sendto) X(sendmsg)        \
    X(ppoll) X(pselect6) X(epoll_pwait) X(futex) X(semop) X(semtimedop) X(msgrcv)                  \
    X(mq_timedreceive) X(nanosleep) X(clock_nanosleep) X(rt_sigsuspend) X(rt_sigtimedwait)         \
    X(clone) X(wait4) X(waitid) X(mmap) X(munmap) X(mprotect) X(madvise) X(mlock)
#ifdef __x86_64__
#define OLDER_CALLS(X)                                                                             \
    X(open) X(stat) X(rename) X(unlink) X(mkdir) X(poll) X(select) X(epoll_wait) X(pause) X(vfork)
#else
#define OLDER_CALLS(X)
#endif
/* clang-format on */

/* What glibc stores in a mutex that others are waiting for. */
#define CONTENDED 2

static const char *name_of(long number)
{
    switch (number) {
#define X(name)      \
    case SYS_##name: \
        return #name;
        BLOCKING_CALLS(X)
        OLDER_CALLS(X)
#undef X
    default:
        return NULL;
    }
}

static enum thread_mode mode_in_stat(uint32_t thread)
{
    char text[64];
    const char *after_name =
        system_file_of_thread(thread, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;

    if (!after_name || !after_name[1] || strchr("ZX", after_name[2]))
        return THREAD_GONE;
    return after_name[2] == 'R' ? THREAD_RUNNING : THREAD_SLEEPING;
}

/* The file has "running", or the call's number, its six arguments, sp and pc, or -1, sp and pc. */
struct thread_state thread_state_read(uint32_t thread)
{
    struct thread_state state = {.mode = THREAD_SLEEPING};
    uintptr_t arguments[3];
    char text[256];
    long number;

    if (!system_file_of_thread(thread, "syscall", text, sizeof text))
        return (struct thread_state){.mode = mode_in_stat(thread)};
    if (strcmp(text, "running") == 0)
        return (struct thread_state){.mode = THREAD_RUNNING};
    if (sscanf(text,
               "%ld %" SCNxPTR " %" SCNxPTR " %" SCNxPTR " %*s %*s %*s %" SCNxPTR " %" SCNxPTR,
               &number, &arguments[0], &arguments[1], &arguments[2], &state.top.sp,
               &state.top.pc) == 6) {
        state.call = name_of(number);
        if (number == SYS_futex) {
            state.futex.address = arguments[0];
            state.futex.operation = (uint32_t)arguments[1];
            state.futex.value = (uint32_t)arguments[2];
        }
    } else if (sscanf(text, "-1 %" SCNxPTR " %" SCNxPTR, &state.top.sp, &state.top.pc) != 2 ||
               !state.top.sp) {
        return (struct thread_state){.mode = THREAD_GONE};
    }
    return state;
}

/* pthread_join sleeps on a word that holds the other's id, and that the kernel shares. A mutex has
 * its owner's beside the word. */
uint32_t thread_state_awaited(const struct thread_state *state)
{
    uint32_t awaited = 0;
    pthread_mutex_t mutex;

    if (!state->futex.address)
        return 0;
    if (!(state->futex.operation & FUTEX_PRIVATE_FLAG) && state->futex.value > CONTENDED)
        awaited = state->futex.value;
    else if (state->futex.value == CONTENDED && peek(state->futex.address, &mutex, sizeof mutex) &&
             mutex.__data.__lock == CONTENDED && mutex.__data.__nusers > 0 &&
             (unsigned)mutex.__data.__kind <= PTHREAD_MUTEX_ADAPTIVE_NP)
        awaited = (uint32_t)mutex.__data.__owner;
    return (int32_t)awaited > 0 && thread_cpu_ns(awaited) != TRACE_UNKNOWN ? awaited : 0;
}
