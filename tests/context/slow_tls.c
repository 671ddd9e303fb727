/* A library with thread-local storage, which can be told to take long over its relocation. */
#include <time.h>
#include <unistd.h>

_Thread_local int counter;

static int count(void)
{
    return ++counter;
}

static int (*choose_count(void))(void)
{
    if (access("be-slow", F_OK) == 0)
        nanosleep(&(struct timespec){.tv_nsec = 130000000}, NULL);
    return count;
}

static int chosen_count(void) __attribute__((ifunc("choose_count")));

int (*const counting)(void) = chosen_count;
