/* A neighbour's standard input is a socket. It sends one byte when it is ready, begins when it
 * gets one, and ends when the socket closes. */
#include "kernels/neighbours.h"

#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEIGHBOUR_VARIABLE "WORKLOAD_IS_NEIGHBOUR"
#define MAX_NEIGHBOURS 8

static int sockets[MAX_NEIGHBOURS];
static unsigned started, released;

static int start_one(char *const *argv)
{
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
    if (child < 0)
        err(2, "cannot start a second process");
    if (child == 0) {
        dup2(ends[1], STDIN_FILENO);
        unsetenv("LD_PRELOAD");
        setenv(NEIGHBOUR_VARIABLE, "1", 1);
        execv("/proc/self/exe", argv);
        err(2, "cannot run %s again", argv[0]);
    }
    close(ends[1]);
    return ends[0];
}

void neighbours_start(unsigned count, char *const *argv)
{
    for (; started < count && started < MAX_NEIGHBOURS; started++)
        sockets[started] = start_one(argv);
}

void neighbours_await(void)
{
    for (unsigned i = 0; i < started; i++) {
        char ready;
        if (read(sockets[i], &ready, 1) != 1)
            errx(2, "a second process could not use the device");
    }
}

void neighbours_release(void)
{
    for (; released < started; released++)
        if (send(sockets[released], "", 1, MSG_NOSIGNAL) != 1)
            err(2, "a second process ended early");
}

void neighbours_stop(void)
{
    for (unsigned i = 0; i < started; i++)
        close(sockets[i]);
    for (; started > 0; started--)
        wait(NULL);
}

bool is_neighbour(void)
{
    return getenv(NEIGHBOUR_VARIABLE);
}

void neighbour_serve(void (*work)(void))
{
    char begin;
    if (send(STDIN_FILENO, "", 1, MSG_NOSIGNAL) != 1 || read(STDIN_FILENO, &begin, 1) != 1)
        return;
    struct pollfd closed = {.fd = STDIN_FILENO, .events = POLLIN};
    while (poll(&closed, 1, 0) == 0)
        work();
}
