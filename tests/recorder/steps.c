/* Does what its arguments say, one after the other, as in
 *
 *     steps launch=10 fork launch=5 join end=_exit
 *
 * A child of `fork` takes the steps up to `join`, and its parent those after. */
#include "tests/context/spin.h"
#include "tests/recorder/app.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define DESCRIPTORS 1000

static char *program;
static char **next_step;
static const char *value; /* what follows the step's "=" */
static long number;
static void *plugin;

static void launch(void)
{
    app_open();
    app_launch(app.queue, number);
}

static void *launch_on_own_queue(void *count)
{
    cl_command_queue queue = app_queue(0);
    app_launch(queue, *(long *)count);
    CHECK(clReleaseCommandQueue(queue));
    return NULL;
}

static void *launch_on_shared_queue(void *count)
{
    app_launch(app.queue, *(long *)count);
    return NULL;
}

static void eight_threads(void)
{
    app_open();
    app_run_threads(8, launch_on_own_queue, &number);
}

/* That many threads come and go, ten at a time, with three launches each. */
static void churn(void)
{
    app_open();
    for (long i = 0; i < number; i += 10)
        app_run_threads(10, launch_on_shared_queue, &(long){3});
}

static void *launch_forever(void *unused)
{
    for (;;)
        app_launch(app.queue, 10);
    return unused;
}

static void *launch_later(void *unused)
{
    app_sleep_ms(700);
    app_launch(app.queue, 7);
    return unused;
}

static void background(void)
{
    pthread_t thread;
    app_open();
    pthread_create(&thread, NULL, strcmp(value, "forever") == 0 ? launch_forever : launch_later,
                   NULL);
    pthread_detach(thread);
}

static void launch_three(void)
{
    app_launch(app.queue, 3);
    puts("handler ran");
}

static void at_exit(void)
{
    app_open();
    atexit(launch_three);
}

static void pause_ms(void)
{
    app_sleep_ms(number);
}

/* Says so, and waits for a line of input. */
static void wait_for_test(void)
{
    puts("waiting");
    fflush(stdout);
    getchar();
}

static void change_folder(void)
{
    REQUIRE(chdir(value) == 0);
}

static void wait_for(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void fork_steps(void)
{
    pid_t child = fork();
    if (!child)
        return;
    while (strcmp(*next_step++, "join") != 0)
        ;
    wait_for(child);
}

static void end_child(void)
{
    exit(0);
}

/* Forks that many children, which end at once in each way in turn. */
static void fork_often(void)
{
    for (long i = 0; i < number; i++) {
        pid_t child = fork();
        if (!child && i % 3 == 0)
            execl("/bin/true", "true", NULL);
        if (!child)
            (i % 2 ? exit : _exit)(0);
        wait_for(child);
    }
}

/* Starts this program anew, to launch four times. */
static void start_child(void)
{
    char *arguments[] = {program, "launch=4", NULL};
    pid_t child;
    if (strcmp(value, "posix_spawn") == 0) {
        REQUIRE(posix_spawn(&child, program, NULL, NULL, arguments, environ) == 0);
    } else {
        child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        if (!child) {
            execv(program, arguments);
            _exit(1);
        }
    }
    wait_for(child);
}

/* Becomes this program anew, to launch four times. */
static void exec_self(void)
{
    char *arguments[] = {program, "launch=4", NULL};
    if (strcmp(value, "execl") == 0)
        execl(program, program, arguments[1], NULL);
    else if (strcmp(value, "execle") == 0)
        execle(program, program, arguments[1], NULL, environ);
    else if (strcmp(value, "execlp") == 0)
        execlp(program, program, arguments[1], NULL);
    else if (strcmp(value, "execv") == 0)
        execv(program, arguments);
    else if (strcmp(value, "execve") == 0)
        execve(program, arguments, environ);
    else if (strcmp(value, "execvp") == 0)
        execvp(program, arguments);
    else if (strcmp(value, "execvpe") == 0)
        execvpe(program, arguments, environ);
    else if (strcmp(value, "fexecve") == 0)
        fexecve(open(program, O_RDONLY), arguments, environ);
    abort();
}

static void fail_to_exec(void)
{
    REQUIRE(execl("/no/such/program", "program", NULL) == -1 && errno == ENOENT);
}

static void become_daemon(void)
{
    REQUIRE(daemon(0, 1) == 0);
}

static void exit_in_handler(int signal)
{
    (void)signal;
    _exit(0);
}

static void end(void)
{
    fflush(stdout);
    if (strcmp(value, "exit") == 0)
        exit(0);
    if (strcmp(value, "_exit") == 0)
        _exit(0);
    if (strcmp(value, "_Exit") == 0)
        _Exit(0);
    if (strcmp(value, "quick_exit") == 0)
        quick_exit(0);
    if (strcmp(value, "pthread_exit") == 0)
        pthread_exit(NULL);
    signal(SIGTERM, exit_in_handler);
    raise(SIGTERM);
}

static void die_of_signal(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal((int)number, SIG_DFL);
    raise((int)number);
}

/* Closes every descriptor from that number on, and opens the file `own` under each. */
static void reuse_descriptors(void)
{
    for (int descriptor = (int)number; descriptor < DESCRIPTORS; descriptor++)
        close(descriptor);
    int own = open("own", O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (int descriptor = (int)number; descriptor < DESCRIPTORS; descriptor++)
        REQUIRE(dup2(own, descriptor) == descriptor);
}

static void check_descriptors(void)
{
    for (int descriptor = (int)number; descriptor < DESCRIPTORS; descriptor++)
        REQUIRE(fcntl(descriptor, F_GETFL) & O_APPEND && fcntl(descriptor, F_GETFD) == 0);
}

/* For that many milliseconds, counts on the lowest free number as a shell's redirection does. */
static void redirect_often(void)
{
    int lowest = open("/dev/null", O_RDONLY);
    for (double end = now_s() + (double)number / 1000; now_s() < end;)
        REQUIRE(close(lowest) == 0 && dup(STDIN_FILENO) == lowest);
}

static void open_plugin(void)
{
    plugin = dlopen(value, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(plugin);
}

static void call_plugin(void)
{
    ((void (*)(void))dlsym(plugin, value))();
}

static void close_plugin(void)
{
    REQUIRE(dlclose(plugin) == 0);
}

static void check_errno(void)
{
    app_open();
    for (long i = 0; i < number; i++) {
        errno = EDOM;
        app_enqueue(app.queue, app.tick, NULL);
        CHECK(clReleaseCommandQueue(app_queue(0)));
        REQUIRE(errno == EDOM && !dlerror());
    }
}

/* A signal that the app blocks must wait for it, and no handler may have appeared. */
static void check_signals(void)
{
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    REQUIRE(sigisemptyset(&set));
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    app_sleep_ms(50);
    REQUIRE(sigwaitinfo(&set, NULL) == SIGUSR1);
    struct sigaction action;
    for (int signal = 1; signal < NSIG; signal++)
        REQUIRE(sigaction(signal, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
                action.sa_handler == SIG_IGN);
}

/* Prints a line of /proc/self/status. */
static void show(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, value, strlen(value)) == 0)
            printf("%ld\n", strtol(strchr(line, ':') + 1, NULL, 10));
    fclose(status);
}

static const struct step {
    const char *name;
    void (*take)(void);
} steps[] = {
    {"at_exit", at_exit},
    {"background", background},
    {"call", call_plugin},
    {"chdir", change_folder},
    {"check_descriptors", check_descriptors},
    {"check_errno", check_errno},
    {"check_signals", check_signals},
    {"child", start_child},
    {"churn", churn},
    {"daemon", become_daemon},
    {"dlclose", close_plugin},
    {"dlopen", open_plugin},
    {"eight_threads", eight_threads},
    {"end", end},
    {"exec", exec_self},
    {"fail_to_exec", fail_to_exec},
    {"fork", fork_steps},
    {"fork_often", fork_often},
    {"join", end_child},
    {"launch", launch},
    {"open", app_open},
    {"redirect_often", redirect_often},
    {"reuse_descriptors", reuse_descriptors},
    {"show", show},
    {"signal", die_of_signal},
    {"sleep", pause_ms},
    {"wait", wait_for_test},
};

int main(int argc, char **argv)
{
    program = argv[0];
    for (next_step = argv + 1; next_step < argv + argc;) {
        char *rest = *next_step++;
        const char *name = strsep(&rest, "=");
        value = rest ? rest : "";
        number = strtol(value, NULL, 10);
        const struct step *step = steps;
        while (strcmp(step->name, name) != 0)
            REQUIRE(++step < steps + LENGTH(steps));
        step->take();
    }
    return 0;
}
