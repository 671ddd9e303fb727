/* Launches steadily, and stalls in each of the ways named, which are the functions of WAYS. Prints
 * how long each way took in all, as JSON.
 *
 *     stalls ROUNDS WAY... */
#include "tests/context/queue.h"
#include "tests/context/spin.h"
#include "tests/recorder/seccomp_filter.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STALL_S 0.15
#define STALL_US 150000
#define NOBODY 65534

static cl_kernel kernel;
static int ends[2];

static void launch_for(double seconds)
{
    for (double end = now_s() + seconds; now_s() < end;)
        LAUNCH(kernel);
}

static void require(int condition)
{
    if (!condition)
        exit(1);
}

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;

    require(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static void *answer_late(void *unused)
{
    usleep(STALL_US);
    require(write(ends[1], "\n", 1) == 1);
    return unused;
}

static void blocking_read(void)
{
    char buffer[20000];

    pthread_detach(start(answer_late));
    require(read(ends[0], buffer, sizeof buffer) == 1); /* site: read */
}

static void buffered_read(void)
{
    FILE *file = fdopen(dup(ends[0]), "r");
    char line[8];

    pthread_detach(start(answer_late));
    require(fgets(line, sizeof line, file) != NULL); /* site: fgets */
    fclose(file);
}

static void *joined(void *unused)
{
    require(usleep(STALL_US) == 0); /* site: joined */
    return unused;
}

static void join(void)
{
    pthread_join(start(joined), NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t ready, go;

static void *owner(void *unused)
{
    pthread_mutex_lock(&mutex);
    sem_post(&ready);
    require(usleep(STALL_US) == 0); /* site: owner */
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void lock(void)
{
    pthread_detach(start(owner));
    sem_wait(&ready);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void *pool_thread(void *unused)
{
    LAUNCH(kernel);
    sem_post(&ready);
    sem_wait(&go);
    return unused;
}

/* The last to launch is idle, and not to blame. */
static void pool(void)
{
    pthread_t thread = start(pool_thread);

    sem_wait(&ready);
    require(usleep(STALL_US) == 0); /* site: pool */
    sem_post(&go);
    pthread_join(thread, NULL);
}

static void *feed_second_device(void *unused)
{
    cl_platform_id platform;
    cl_device_id devices[2];
    cl_uint count;

    queue_check(clGetPlatformIDs(1, &platform, NULL));
    queue_check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    require(count >= 2);
    cl_context context = clCreateContext(NULL, 1, &devices[1], NULL, NULL, NULL);
    cl_command_queue own = clCreateCommandQueueWithProperties(context, devices[1], NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 1, NULL, NULL);
    while (sem_trywait(&go) != 0) {
        queue_check(clEnqueueFillBuffer(own, buffer, "", 1, 0, 1, 0, NULL, NULL));
        queue_check(clFinish(own));
    }
    return unused;
}

/* Another thread keeps a device of its own busy all the while. */
static void beside_another_device(void)
{
    pthread_t thread = start(feed_second_device);

    launch_for(STALL_S);
    require(usleep(4 * STALL_US) == 0); /* site: beside */
    sem_post(&go);
    pthread_join(thread, NULL);
}

static void compute_between_calls(void)
{
    for (double end = now_s() + STALL_S; now_s() < end; spin(50e-6))
        queue_check(clFinish(queue));
}

static void *complete_late(void *event)
{
    usleep(STALL_US);
    queue_check(clSetUserEventStatus(event, CL_COMPLETE));
    return NULL;
}

static void wait_in_call(void)
{
    cl_context context;
    pthread_t thread;

    queue_check(
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), (void *)&context, NULL));
    cl_event event = clCreateUserEvent(context, NULL);
    require(pthread_create(&thread, NULL, complete_late, event) == 0);
    queue_check(clWaitForEvents(1, &event));
    pthread_join(thread, NULL);
}

/* In step with a sampler that looks every 10 ms. */
static void on_the_beat(void)
{
    for (int beat = 0; beat < 100; beat++) {
        launch_for(0.01 - (now_s() - (double)(long)(now_s() * 100) / 100));
        require(usleep(4000) == 0); /* site: beat */
    }
}

static void idle(void)
{
    require(usleep(2000000) == 0); /* site: idle */
}

static void filter_calls(void)
{
    require(forbid_call(SYS_process_vm_readv));
}

/* As a daemon does once it has opened its files. Root could still read its own in /proc. */
static void drop_privileges(void)
{
    launch_for(0.7);
    if (geteuid() == 0)
        require(setuid(NOBODY) == 0);
    require(prctl(PR_SET_DUMPABLE, 0) == 0);
}

/* clang-format off */
#define WAYS(X) \
    X(blocking_read) X(buffered_read) X(join) X(lock) \
    X(pool) X(beside_another_device) X(compute_between_calls) X(wait_in_call) \
    X(on_the_beat) X(idle) X(filter_calls) X(drop_privileges)
/* clang-format on */

static double seconds_of(void (*stall)(void), long rounds)
{
    double seconds = 0;

    for (long round = 0; round < rounds; round++) {
        launch_for(0.05);
        seconds -= now_s();
        stall();
        seconds += now_s();
    }
    return seconds;
}

int main(int argc, char **argv)
{
    long rounds = strtol(argv[1], NULL, 10);

    require(pipe(ends) == 0 && sem_init(&ready, 0, 0) == 0 && sem_init(&go, 0, 0) == 0);
    queue_open("work");
    kernel = queue_kernel("work");
    LAUNCH(kernel);
    for (int i = 2; i < argc; i++) {
#define X(way)                      \
    if (strcmp(argv[i], #way) == 0) \
        printf("%s\"%s\": %f", i == 2 ? "{" : ", ", #way, seconds_of(way, rounds));
        WAYS(X)
#undef X
    }
    launch_for(0.05);
    puts("}");
    return 0;
}
