/* Has a thread of its own launch and then compute, while the caller waits. */
#include "tests/context/queue.h"
#include "tests/context/spin.h"

#include <pthread.h>
#include <semaphore.h>

static sem_t done;

static void *work(void *seconds)
{
    LAUNCH(queue_kernel("work"));
    spin(*(double *)seconds);
    sem_post(&done);
    return NULL;
}

void helper_work(double seconds)
{
    pthread_t thread;

    sem_init(&done, 0, 0);
    pthread_create(&thread, NULL, work, &seconds);
    sem_wait(&done);
    pthread_join(thread, NULL);
}
