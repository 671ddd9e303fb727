#include "preload/callsite/snapshot.h"

#include "preload/recorder/descriptor.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A block lies within one page, and costs little more to copy than a word does. */
#define BLOCK_BYTES 1024
#define BLOCKS 61

static struct {
    uintptr_t numbers[BLOCKS]; /* 0 in a free place */
    unsigned char bytes[BLOCKS][BLOCK_BYTES];
} blocks;

static pid_t process; /* this thread's id, which outlives the first thread's; 0 under a filter */
static int memory_file = -1;

/* A seccomp filter may kill the process for process_vm_readv, and can be added at any time. The
 * file comes second because a process that is not dumpable cannot open it. */
void snapshot_begin(void)
{
    process = prctl(PR_GET_SECCOMP) > 0 ? 0 : gettid();
    memory_file = process ? -1 : descriptor_open("/proc/thread-self/mem", O_RDONLY);
    snapshot_forget();
}

void snapshot_end(void)
{
    if (memory_file >= 0)
        syscall(SYS_close, memory_file);
    memory_file = -1;
}

void snapshot_forget(void)
{
    memset(blocks.numbers, 0, sizeof blocks.numbers);
}

static bool copy_block(uintptr_t address, void *bytes)
{
    struct iovec to = {bytes, BLOCK_BYTES}, from = {(void *)address, BLOCK_BYTES};

    if (process)
        return syscall(SYS_process_vm_readv, process, &to, 1, &from, 1, 0) == BLOCK_BYTES;
    return syscall(SYS_pread64, memory_file, bytes, BLOCK_BYTES, address) == BLOCK_BYTES;
}

static const unsigned char *block_of(uintptr_t address)
{
    uintptr_t number = address / BLOCK_BYTES, place = number % BLOCKS;

    if (number && blocks.numbers[place] != number)
        blocks.numbers[place] = copy_block(number * BLOCK_BYTES, blocks.bytes[place]) ? number : 0;
    return number && blocks.numbers[place] ? blocks.bytes[place] : NULL;
}

bool snapshot_read(uintptr_t address, void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        const unsigned char *block = block_of(address + done);
        size_t start = (address + done) % BLOCK_BYTES;

        if (!block)
            return false;
        part = size - done < BLOCK_BYTES - start ? size - done : BLOCK_BYTES - start;
        memcpy((char *)bytes + done, block + start, part);
    }
    return true;
}
