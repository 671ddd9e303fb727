/* These are bare system calls because tools that wrap open() to follow descriptors by number, such
 * as ThreadSanitizer, would confuse a private table's low numbers with the app's. */
#include "preload/recorder/descriptor.h"

#include "preload/telemetry/system_file.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Under the usual limit of 1024, and above what most programs reach. */
#define FIRST_HIGH_NUMBER 900

/* From linux/close_range.h, which older systems lack. */
#define CLOSE_RANGE_CALL 436
#define CLOSE_RANGE_OWN_TABLE 2

/* Above every open number. The limit comes second because it can be a billion. */
static long table_size(void)
{
    char status[1024] = "";
    struct rlimit limit;

    system_file_of_thread(gettid(), "status", status, sizeof status);
    long size = system_file_field(status, "\nFDSize:");
    if (size)
        return size;
    getrlimit(RLIMIT_NOFILE, &limit);
    return (long)limit.rlim_max;
}

bool descriptors_make_private(void)
{
    if (syscall(CLOSE_RANGE_CALL, 0, ~0U, CLOSE_RANGE_OWN_TABLE) == 0)
        return true;
    /* Before Linux 5.9. Sandboxes forbid unshare(), and may kill the process for it. */
    if (prctl(PR_GET_SECCOMP) > 0 || unshare(CLONE_FILES) != 0)
        return false;
    /* The new table is a copy, which would hold the app's pipes and sockets open. */
    for (long descriptor = 0, size = table_size(); descriptor < size; descriptor++)
        syscall(SYS_close, descriptor);
    return true;
}

int descriptor_open(const char *path, int flags)
{
    long low = syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                       S_IRUSR | S_IWUSR);
    if (low < 0)
        return -1;
    long high = syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, FIRST_HIGH_NUMBER);
    if (high < 0)
        return (int)low;
    syscall(SYS_close, low);
    return (int)high;
}
