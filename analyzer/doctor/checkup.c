#include "analyzer/doctor/checkup.h"

#include "analyzer/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_OBSERVATIONS 256 /* of one check */
#define POLL_NS 5000000

#define DRIVER_ADVICE "Programs that use it are likely to fail too, with or without kwatch."

/* Shared with the check's process, so what it wrote before a crash is kept. */
struct sheet {
    pid_t process;
    char subject[sizeof((struct observation *)0)->subject];
    atomic_bool is_complete;
    atomic_size_t count;
    struct observation observations[MAX_OBSERVATIONS];
};

static struct sheet *sheet; /* that is being written */

void check_turn_to(const char *subject)
{
    snprintf(sheet->subject, sizeof sheet->subject, "%s", subject);
}

void check_say(enum health health, const char *advice, const char *format, ...)
{
    va_list arguments;

    if (sheet->count == MAX_OBSERVATIONS)
        return;
    struct observation *observation = &sheet->observations[sheet->count];
    observation->health = health;
    memcpy(observation->subject, sheet->subject, sizeof observation->subject);
    snprintf(observation->advice, sizeof observation->advice, "%s", advice ? advice : "");
    va_start(arguments, format);
    vsnprintf(observation->text, sizeof observation->text, format, arguments);
    va_end(arguments);
    sheet->count++;
}

/* Drivers print, and one that cannot be killed must not hold our output open. */
static _Noreturn void be_check(const struct check *check)
{
    int nowhere = open("/dev/null", O_RDWR);

    for (int stream = 0; stream < 3; stream++)
        dup2(nowhere, stream);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0); /* no core file */
    check->run();
    sheet->is_complete = true;
    _exit(0);
}

static void start(const struct check *check)
{
    check_turn_to(check->subject);
    pid_t process = fork();
    if (process == 0)
        be_check(check);
    if (process < 0)
        check_say(HEALTH_BROKEN, NULL, "could not be checked: %s", strerror(errno));
    sheet->process = process;
}

/* waited_ns is counted over all the checks, which began together. */
static void await(int64_t timeout_ns, int64_t *waited_ns)
{
    int status = 0;

    while (waitpid(sheet->process, &status, WNOHANG) == 0 && !sheet->is_complete) {
        if (*waited_ns >= timeout_ns) {
            kill(sheet->process, SIGKILL);
            check_say(HEALTH_BROKEN, DRIVER_ADVICE " If it is only slow, give a longer --timeout.",
                      "gave no answer in %s", format_duration(timeout_ns).text);
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
        *waited_ns += POLL_NS;
    }
    if (!sheet->is_complete)
        check_say(HEALTH_BROKEN, DRIVER_ADVICE, "crashed when asked (%s)",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ended the process");
}

struct checkup checkup_run(const struct check *checks, size_t count, int64_t timeout_ns)
{
    struct sheet *sheets = mmap(NULL, count * sizeof *sheets, PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct checkup checkup = {0};
    int64_t waited_ns = 0;

    if (sheets == MAP_FAILED)
        out_of_memory();
    for (sheet = sheets; sheet < sheets + count; sheet++)
        start(&checks[sheet - sheets]);
    for (sheet = sheets; sheet < sheets + count; sheet++) {
        if (sheet->process > 0)
            await(timeout_ns, &waited_ns);
        for (size_t i = 0; i < sheet->count; i++)
            *LIST_ADD(&checkup.observations) = sheet->observations[i];
    }
    munmap(sheets, count * sizeof *sheets);
    return checkup;
}
