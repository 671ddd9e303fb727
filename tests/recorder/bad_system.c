/* A preload that makes the system worse, as the files in the current folder say:
 *
 *   disk_full    writes fail
 *   disk_size    holds the disk's blocks of 4 KiB, and how many are free but for the trace
 *   disk_slow    writes wait until the file is gone
 *   old_kernel   there is no close_range()
 *   old_sandbox  nor is there here, and a seccomp filter kills for unshare() */
#include "tests/recorder/seccomp_filter.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_so(const char *name)
{
    return access(name, F_OK) == 0;
}

__attribute__((constructor)) static void enter_sandbox(void)
{
    if (is_so("old_sandbox") && !forbid_call(SYS_unshare))
        abort();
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

int fstatvfs(int descriptor, struct statvfs *disk)
{
    __typeof__(fstatvfs) *next = dlsym(RTLD_NEXT, __func__);
    FILE *file = fopen("disk_size", "re");
    char line[64], *rest;
    struct stat trace;
    int result = next(descriptor, disk);
    if (!file)
        return result;
    if (fgets(line, sizeof line, file) && fstat(descriptor, &trace) == 0) {
        disk->f_frsize = 4096;
        disk->f_blocks = strtoull(line, &rest, 10);
        disk->f_bavail = strtoull(rest, NULL, 10) - (trace.st_size + 4095) / 4096;
    }
    fclose(file);
    return result;
}

long syscall(long number, ...)
{
    static _Atomic(__typeof__(syscall) *) next;
    if (!next)
        next = dlsym(RTLD_NEXT, __func__);
    if (number == SYS_close_range && (is_so("old_kernel") || is_so("old_sandbox"))) {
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
