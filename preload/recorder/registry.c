#include "preload/recorder/registry.h"

#include <errno.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int saved_errno;

static void take(void)
{
    pthread_mutex_lock(&lock);
    saved_errno = errno;
}

static void release(void)
{
    pthread_mutex_unlock(&lock);
}

/* Not done at load: an allocator that registered later would lock itself before we do. */
static void hold_across_fork(void)
{
    pthread_atfork(take, release, release);
}

void registry_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hold_across_fork);
    take();
}

void registry_unlock(void)
{
    errno = saved_errno;
    release();
}
