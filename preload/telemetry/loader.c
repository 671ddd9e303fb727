#include "preload/telemetry/loader.h"

#include "preload/recorder/clock.h"

#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_is_guarded = PTHREAD_ONCE_INIT;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void guard_fork(void)
{
    pthread_atfork(before_fork, loader_unlock, loader_unlock);
}

void loader_lock(void)
{
    pthread_once(&fork_is_guarded, guard_fork);
    pthread_mutex_lock(&lock);
}

bool loader_try_lock(int64_t patience_ns)
{
    pthread_once(&fork_is_guarded, guard_fork);
    return lock_within(&lock, patience_ns);
}

void loader_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static int take_counts(struct dl_phdr_info *module, size_t size, void *counts)
{
    (void)size;
    *(struct loader_counts *)counts = (struct loader_counts){module->dlpi_adds, module->dlpi_subs};
    return 1;
}

struct loader_counts loader_counts(void)
{
    struct loader_counts counts = {0};

    dl_iterate_phdr(take_counts, &counts);
    return counts;
}

bool loader_program_path(char *path)
{
    static const char rebuilt[] = " (deleted)";
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);

    if (length <= 0)
        return false;
    path[length] = '\0';
    length -= strlen(rebuilt);
    if (length > 0 && strcmp(path + length, rebuilt) == 0)
        path[length] = '\0';
    return true;
}
