#include "preload/callsite/peek.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_PAGE_BYTES 4096
#define KNOWN_PAGES 64

static uintptr_t readable_pages[KNOWN_PAGES];

void peek_begin(void)
{
    memset(readable_pages, 0, sizeof readable_pages);
}

/* The kernel copies a signal mask in before it looks at the operation, which here is none. That
 * needs no descriptor and no handler, and every sandbox allows it. */
static bool is_readable(uintptr_t address)
{
    return syscall(SYS_rt_sigprocmask, -1, address, NULL, _NSIG / 8) != 0 && errno == EINVAL;
}

bool peek_word(uintptr_t address, uintptr_t *word)
{
    uintptr_t page = address / SMALLEST_PAGE_BYTES;

    if (!page || address % sizeof *word)
        return false;
    if (readable_pages[page % KNOWN_PAGES] != page && !is_readable(address))
        return false;
    readable_pages[page % KNOWN_PAGES] = page;
    *word = peek_unchecked(address);
    return true;
}
