/* The library's only output besides the trace. */
#include "preload/recorder/recorder.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MAX_FORMATS 64
#define MAX_LINE_BYTES 1024

static _Atomic(const char *) said[MAX_FORMATS];
static struct stat first_stderr;
static bool is_loaded;

__attribute__((constructor)) static void remember_stderr(void)
{
    int saved_errno = errno;
    fstat(STDERR_FILENO, &first_stderr);
    is_loaded = true;
    errno = saved_errno;
}

static bool is_first_time(const char *format)
{
    for (size_t i = 0; i < MAX_FORMATS; i++) {
        const char *found = NULL;
        if (atomic_compare_exchange_strong(&said[i], &found, format))
            return true;
        if (found == format)
            break;
    }
    return false;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* An app that has closed its stderr may now keep its own data under that number. */
static bool stderr_is_for_messages(void)
{
    struct stat now, out;
    if (fstat(STDERR_FILENO, &now) != 0)
        return false;
    return !is_loaded || is_same_file(&now, &first_stderr) || isatty(STDERR_FILENO) ||
           (fstat(STDOUT_FILENO, &out) == 0 && is_same_file(&now, &out));
}

/* A full pipe must not hold the app up, nor a broken pipe or a size limit kill it. */
static void write_harmlessly(const char *line, size_t length)
{
    struct pollfd target = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&target, 1, 0) != 1 || target.revents != POLLOUT)
        return;
    sigset_t raised, before;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    if (write(STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void recorder_warn(const char *format, ...)
{
    if (!is_first_time(format))
        return;
    int saved_errno = errno;
    char line[MAX_LINE_BYTES] = "kwatch: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    line[length++] = '\n';
    if (stderr_is_for_messages())
        write_harmlessly(line, length);
    errno = saved_errno;
}
