#include "analyzer/base/child.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128
};

/* Those with which people and schedulers stop a job, or ask it for a checkpoint. */
static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* The terminal sends these to the whole process group, so the child has its own already. */
static bool came_from_keyboard(const siginfo_t *signal)
{
    return signal->si_code == SI_KERNEL &&
           (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);
}

static int wait_for(pid_t child, const sigset_t *signals)
{
    siginfo_t signal;
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0)
        if (sigwaitinfo(signals, &signal) > 0 && signal.si_signo != SIGCHLD &&
            !came_from_keyboard(&signal))
            kill(child, signal.si_signo);

    /* One that ended the child may still be pending here. */
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    if (WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGPIPE)
        terminal_note("the program ended on a signal: %s", strsignal(WTERMSIG(status)));
    return STATUS_SIGNAL_BASE + WTERMSIG(status);
}

static int cannot_run(const char *program)
{
    int cause = errno;

    terminal_note("%s: cannot run: %s", program, strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int child_run(char *const *argv)
{
    struct sigaction on_child;
    sigset_t signals, mask;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, &signals, &mask);
    /* If our parent left SIGCHLD ignored, the child's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    fflush(NULL);

    pid_t child = fork();
    if (child == 0) {
        sigaction(SIGCHLD, &on_child, NULL);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        execvp(argv[0], argv);
        _exit(cannot_run(argv[0]));
    }

    int status = child < 0 ? cannot_run(argv[0]) : wait_for(child, &signals);
    sigaction(SIGCHLD, &on_child, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return status;
}
