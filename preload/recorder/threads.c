#include "preload/recorder/threads.h"

#include "preload/recorder/descriptor.h"
#include "preload/recorder/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In /proc/PID/stat, counted from the state. */
#define THREAD_COUNT_FIELD 17

THREAD_LOCAL bool thread_is_ours, thread_is_borrowed;
static _Atomic long started, ended;

struct task {
    const char *name;
    void *(*run)(void *);
    void *argument;
};

/* The thread that launched may be pinned to a core or have a real-time priority, and a thread that
 * inherited either would take turns with it. */
static void keep_out_of_the_way(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(getpid(), sizeof cores, &cores) == 0)
        sched_setaffinity(0, sizeof cores, &cores);
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
}

static void *run_task(void *argument)
{
    struct task task = *(struct task *)argument;
    free(argument);
    thread_is_ours = true;
    started++;
    pthread_setname_np(pthread_self(), task.name);
    keep_out_of_the_way();
    task.run(task.argument);
    ended++;
    return NULL;
}

static bool start_detached(void *(*run)(void *), void *argument, const sigset_t *blocked)
{
    sigset_t before;
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, blocked, &before);
    bool is_started = pthread_create(&thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (is_started)
        pthread_detach(thread);
    return is_started;
}

bool recorder_spawn(const char *name, void *(*run)(void *), void *argument)
{
    int saved_errno = errno;
    sigset_t all;
    sigfillset(&all);
    struct task *task = malloc(sizeof *task);
    if (task)
        *task = (struct task){name, run, argument};
    bool is_started = task && start_detached(run_task, task, &all);
    if (!is_started)
        free(task);
    errno = saved_errno;
    return is_started;
}

void threads_after_fork(void)
{
    started = ended = 0;
}

bool threads_only_ours_remain(void)
{
    /* This link goes with the first thread. Asking takes no descriptor, which may be the app's. */
    if (access("/proc/self/exe", F_OK) == 0)
        return false;

    /* Read in this order, the count of ours can only be too low. */
    long started_before = started;
    char status[512] = "";
    int descriptor = descriptor_open("/proc/self/stat", O_RDONLY);
    if (descriptor < 0)
        return false;
    ssize_t length = read(descriptor, status, sizeof status - 1);
    close(descriptor);
    long ours = started_before - ended;

    /* The first thread stays as a zombie, and is counted, until the last has ended. */
    const char *field = length > 0 ? strrchr(status, ')') : NULL;
    if (!field || strncmp(field, ") Z", 3) != 0)
        return false;
    for (int i = 0; field && i <= THREAD_COUNT_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) == ours + 1;
}

static void *exit_normally(void *unused)
{
    (void)unused;
    exit(0);
}

void threads_end_process(void)
{
    /* The app's exit handlers get a thread that takes signals and whose launches are recorded. */
    sigset_t none;
    sigemptyset(&none);
    start_detached(exit_normally, NULL, &none);
}
