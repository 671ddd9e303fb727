/* Launches steadily while the host does something else now and then. Prints its pid, and the
 * share of its stalls for which it meant to compute and had a core.
 *
 *     host_work steady MILLISECONDS
 *     host_work computing|blocked|starved     stalls, all of that kind
 *     host_work load LIBRARY...               loads them after its first launch
 *     host_work descriptors FILE              closes all descriptors and opens FILE in their place
 *     host_work fork                          forks while another thread launches
 *     host_work fork-nvml                     the same, and each child starts NVML
 *     host_work setenv                        changes its environment while kwatch's threads start
 *     host_work threads                       launches from many short threads */
#include "tests/context/queue.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STALLS 6
#define STALL_MS 200
#define RIVALS 8
#define REUSED_DESCRIPTORS 32

static cl_kernel step;
static double computed_ms;

static double clock_ms(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void launch_for(double milliseconds)
{
    for (double end = clock_ms(CLOCK_MONOTONIC) + milliseconds; clock_ms(CLOCK_MONOTONIC) < end;)
        LAUNCH(step); /* site: step */
}

static void spin(double milliseconds)
{
    for (double end = clock_ms(CLOCK_MONOTONIC) + milliseconds; clock_ms(CLOCK_MONOTONIC) < end;)
        continue;
}

static void compute(void)
{
    double before_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID);

    spin(STALL_MS);
    computed_ms += clock_ms(CLOCK_THREAD_CPUTIME_ID) - before_ms;
}

static void *rival(void *unused)
{
    spin(STALL_MS);
    return unused;
}

/* Wants the core all the time, and shares it with others that do. */
static void starve(void)
{
    pthread_t rivals[RIVALS];
    cpu_set_t all, one;

    sched_getaffinity(0, sizeof all, &all);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (int i = 0; i < RIVALS; i++)
        pthread_create(&rivals[i], NULL, rival, NULL);
    for (int i = 0; i < RIVALS; i++)
        while (pthread_tryjoin_np(rivals[i], NULL) != 0)
            continue;
    sched_setaffinity(0, sizeof all, &all);
}

static void stall_now_and_then(const char *how)
{
    for (int i = 0; i < STALLS; i++) {
        launch_for(60);
        if (strcmp(how, "computing") == 0)
            compute();
        else if (strcmp(how, "starved") == 0)
            starve();
        else
            usleep(STALL_MS * 1000); /* site: sleep */
        LAUNCH(step);                /* site: resume */
    }
    launch_for(60);
}

/* Anything read, written or closed behind our back shows in an offset. */
static void reuse_descriptors(const char *path)
{
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    for (int i = 0; i < REUSED_DESCRIPTORS; i++)
        open(path, O_RDWR);
    stall_now_and_then("blocked");
    for (int descriptor = 3; descriptor < 3 + REUSED_DESCRIPTORS; descriptor++)
        if (lseek(descriptor, 0, SEEK_CUR) != 0)
            exit(1);
}

static void *launch_briefly(void *milliseconds)
{
    launch_for(*(double *)milliseconds);
    return NULL;
}

static int visit(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)module, (void)size, (void)context;
    return 0;
}

static int use_loader(void)
{
    return dl_iterate_phdr(visit, NULL);
}

/* A child hangs if a lock that it needs was held at the fork. */
static void fork_often(int (*in_child)(void))
{
    pthread_t launcher;

    pthread_create(&launcher, NULL, launch_briefly, &(double){500});
    while (pthread_tryjoin_np(launcher, NULL) != 0) {
        int status;
        if (fork() == 0) {
            alarm(10);
            _exit(in_child());
        }
        if (wait(&status) < 0 || status != 0)
            exit(1);
    }
}

/* What a reader can meet while setenv moves the list: its first entries are the allocator's. */
static void change_environment(void)
{
    char **real = environ;
    size_t count = 0;

    while (real[count])
        count++;
    char **freed = calloc(count + 3, sizeof *freed);
    freed[0] = (char *)0x5555deadbeef;
    freed[1] = (char *)0x1d2c3b4a59687766;
    memcpy((void *)(freed + 2), (void *)real, count * sizeof *real);
    environ = freed;
    usleep(300000);
    environ = real;
    launch_for(300);
}

static void launch_from_threads(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t launcher;
        pthread_create(&launcher, NULL, launch_briefly, &(double){1});
        pthread_join(launcher, NULL);
    }
    launch_for(300);
}

int main(int argc, char **argv)
{
    queue_open("next");
    step = queue_kernel("next");
    LAUNCH(step);
    if (strcmp(argv[1], "steady") == 0) {
        launch_for(strtod(argv[2], NULL));
    } else if (strcmp(argv[1], "load") == 0) {
        for (int i = 2; i < argc; i++)
            if (!dlopen(argv[i], RTLD_LAZY | RTLD_LOCAL))
                return 1;
        launch_for(1000);
    } else if (strcmp(argv[1], "descriptors") == 0) {
        reuse_descriptors(argv[2]);
    } else if (strcmp(argv[1], "fork") == 0) {
        fork_often(use_loader);
    } else if (strcmp(argv[1], "fork-nvml") == 0) {
        fork_often(dlsym(dlopen("libnvidia-ml.so.1", RTLD_NOW), "nvmlInit_v2"));
    } else if (strcmp(argv[1], "setenv") == 0) {
        change_environment();
    } else if (strcmp(argv[1], "threads") == 0) {
        launch_from_threads();
    } else {
        stall_now_and_then(argv[1]);
    }
    printf("%d %.2f\n", getpid(), computed_ms / (STALLS * STALL_MS));
    return 0;
}
