#include "preload/callsite/peek.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_PAGE_BYTES 4096

/* The kernel copies a signal mask in before it looks at the operation, which here is none. That
 * needs no descriptor and no handler, and every sandbox allows it. */
static bool kernel_can_read(uintptr_t address)
{
    return syscall(SYS_rt_sigprocmask, -1, address, NULL, _NSIG / 8) != 0 && errno == EINVAL;
}

static bool is_readable(struct known_pages *pages, uintptr_t page)
{
    uintptr_t *slot = &pages->numbers[page % (sizeof pages->numbers / sizeof *pages->numbers)];

    if (!page || (*slot != page && !kernel_can_read(page * SMALLEST_PAGE_BYTES)))
        return false;
    *slot = page;
    return true;
}

/* Not with memcpy, which a sanitizer would check. */
__attribute__((no_sanitize("address", "thread"))) bool
peek_bytes(struct known_pages *pages, uintptr_t address, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++, address++) {
        if ((i == 0 || address % SMALLEST_PAGE_BYTES == 0) &&
            !is_readable(pages, address / SMALLEST_PAGE_BYTES))
            return false;
        ((unsigned char *)bytes)[i] = *(const volatile unsigned char *)address;
    }
    return true;
}
