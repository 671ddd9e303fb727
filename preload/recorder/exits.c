/* Hooks of the functions that end a process's image without running exit handlers. */
#include "preload/interpose/interpose.h"
#include "preload/recorder/lifecycle.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 34)
int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags);
#endif

#define EXITS(X) X(_exit) X(daemon) X(execv) X(execve) X(execveat) X(execvp) X(execvpe) X(fexecve)

static struct {
#define X(name) _Atomic(void *)(name);
    EXITS(X)
#undef X
} next;

/* At load, since these are called where the loader must not be: in signal handlers, after vfork. */
__attribute__((constructor)) static void find_next(void)
{
#define X(name) next.name = real_dlsym(RTLD_NEXT, #name);
    EXITS(X)
#undef X
    dlerror();
}

static void save(void)
{
    if (!next._exit)
        find_next();
    lifecycle_save();
}

#define NEXT(name) ((__typeof__(name) *)next.name)

EXPORT void _exit(int status)
{
    save();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* Its parent ends inside libc, where no hook sees it. */
EXPORT int daemon(int nochdir, int noclose)
{
    save();
    return NEXT(daemon)(nochdir, noclose);
}

EXPORT int execv(const char *path, char *const argv[])
{
    save();
    return NEXT(execv)(path, argv);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    save();
    return NEXT(execve)(path, argv, envp);
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    save();
    if (!next.execveat) {
        errno = ENOSYS;
        return -1;
    }
    return NEXT(execveat)(fd, path, argv, envp, flags);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    save();
    return NEXT(execvp)(file, argv);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    save();
    return NEXT(execvpe)(file, argv, envp);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    save();
    return NEXT(fexecve)(fd, argv, envp);
}

typedef int exec_function(const char *path, char *const argv[], char *const envp[]);

/* The list goes on the stack, as in libc: the child of vfork must not allocate. */
static int exec_list(exec_function *exec, const char *path, const char *first, va_list rest,
                     bool ends_in_environment)
{
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **argv = alloca(count * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(path, argv, ends_in_environment ? va_arg(rest, char **) : environ);
}

EXPORT int execl(const char *path, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = exec_list(execve, path, arg, rest, false);
    va_end(rest);
    return result;
}

EXPORT int execle(const char *path, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = exec_list(execve, path, arg, rest, true);
    va_end(rest);
    return result;
}

EXPORT int execlp(const char *file, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = exec_list(execvpe, file, arg, rest, false);
    va_end(rest);
    return result;
}
