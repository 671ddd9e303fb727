#include "preload/callsite/walk_memory.h"

#include "preload/callsite/peek.h"
#include "preload/callsite/snapshot.h"
#include "preload/recorder/threads.h"

static struct known_pages capture_pages;

bool peek(uintptr_t address, void *bytes, size_t size)
{
    return thread_is_ours ? snapshot_read(address, bytes, size)
                          : peek_bytes(&capture_pages, address, bytes, size);
}

void peek_afresh(void)
{
    if (thread_is_ours)
        snapshot_forget();
    else
        capture_pages = (struct known_pages){0};
}
