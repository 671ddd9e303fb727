/* These are bare system calls because tools that wrap open() to follow descriptors by number, such
 * as ThreadSanitizer, would confuse a private table's low numbers with the app's. */
#include "preload/recorder/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Under the usual limit of 1024, and above what most programs reach. */
#define FIRST_HIGH_NUMBER 900

/* From linux/close_range.h, which older systems lack. */
#define CLOSE_RANGE_CALL 436
#define CLOSE_RANGE_OWN_TABLE 2

void descriptors_make_private(void)
{
    syscall(CLOSE_RANGE_CALL, 0, ~0U, CLOSE_RANGE_OWN_TABLE);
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
