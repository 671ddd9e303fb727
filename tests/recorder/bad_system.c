/* A preload that makes the system worse, as the files in the current folder say:
 *
 *   disk_full    writes fail
 *   disk_slow    writes wait until the file is gone
 *   old_kernel   there is no close_range() */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_so(const char *name)
{
    return access(name, F_OK) == 0;
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    __typeof__(pwrite) *next = dlsym(RTLD_NEXT, __func__);
    while (is_so("disk_slow"))
        usleep(10000);
    if (!is_so("disk_full"))
        return next(descriptor, bytes, size, offset);
    /* As on a real disk, a part gets through before the error. */
    if (size > 16)
        return next(descriptor, bytes, size - 16, offset);
    errno = ENOSPC;
    return -1;
}

long syscall(long number, ...)
{
    static _Atomic(__typeof__(syscall) *) next;
    if (!next)
        next = dlsym(RTLD_NEXT, __func__);
    if (number == SYS_close_range && is_so("old_kernel")) {
        errno = ENOSYS;
        return -1;
    }
    long a[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    return next(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
