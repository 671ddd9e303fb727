#include "preload/telemetry/run_facts.h"

#include "preload/recorder/clock.h"
#include "preload/recorder/environment.h"
#include "preload/recorder/recorder.h"
#include "preload/telemetry/loader.h"
#include "preload/telemetry/text.h"
#include "preload/trace/facts.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* The innermost first: srun may start mpirun or torchrun, whose ranks are the ones that count. */
static const struct launcher {
    const char *rank, *ranks;
} launchers[] = {
    {"RANK", "WORLD_SIZE"},
    {"HOROVOD_RANK", "HOROVOD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}, /* a batch script has the first, and is no rank */
};

/* Not the process's own start, which may lie before a shell or a launcher called exec. */
static _Atomic int64_t started_ns;

static void note_start(void)
{
    started_ns = recorder_now_ns();
}

__attribute__((constructor)) static void note_each_start(void)
{
    note_start();
    pthread_atfork(NULL, NULL, note_start);
}

static const char *text_of(const char *variable)
{
    const char *text = environment_find(variable);

    return text ? text : "";
}

/* -1 unless it is a plain number. */
static long number_of(const char *variable)
{
    const char *text = text_of(variable);
    size_t digits = strspn(text, "0123456789");

    return digits && digits < 10 && !text[digits] ? strtol(text, NULL, 10) : -1;
}

/* NULL for a process that runs alone. So is each one in the shell of an `srun --pty`. */
static const struct launcher *find_launcher(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        long rank = number_of(launchers[i].rank), ranks = number_of(launchers[i].ranks);
        if (rank >= 0 && rank < ranks && ranks > 1)
            return &launchers[i];
    }
    return NULL;
}

/* Lightning starts its own ranks, and tells each only its place on its node. Scripts also set these
 * variables under another launcher, which then has as many ranks and knows better. */
static bool is_under_lightning(void)
{
    const struct launcher *outer = find_launcher();
    long local_rank = number_of("LOCAL_RANK"), ranks = number_of("WORLD_SIZE");

    if (local_rank < 0)
        return false;
    if (ranks < 0) /* its spawn and fork strategies */
        return !outer && *text_of("MASTER_PORT");
    return ranks > 1 && local_rank < ranks && (!outer || number_of(outer->ranks) != ranks);
}

long run_rank(void)
{
    const struct launcher *launcher = find_launcher();

    /* Past the first node it would take the number of ranks on a node, which is not told. */
    if (is_under_lightning())
        return number_of("NODE_RANK") > 0 ? -1 : number_of("LOCAL_RANK");
    return launcher ? number_of(launcher->rank) : -1;
}

/* A launcher's own name for a job may hold host names and paths, so only a hash of it is kept. */
static const char *hashed_job(const char *launcher, const char *name, size_t length)
{
    static char job[32];

    snprintf(job, sizeof job, "%s-%08" PRIx32, launcher, text_hash(name, length));
    return job;
}

const char *run_job(void)
{
    static char text[256];

    if (*text_of("KWATCH_JOB")) {
        snprintf(text, sizeof text, "%s", text_of("KWATCH_JOB"));
        return text;
    }
    if (is_under_lightning() && *text_of("MASTER_PORT")) {
        /* It picks a free port for each run. A spawned rank gets the address only later. */
        snprintf(text, sizeof text, "%s %s",
                 *text_of("MASTER_ADDR") ? text_of("MASTER_ADDR") : "127.0.0.1",
                 text_of("MASTER_PORT"));
        return hashed_job("lightning", text, strlen(text));
    }
    if (!find_launcher())
        return "";

    /* torchrun's run id is "none" or typed by hand, but on one node its log folder is unique. */
    const char *log = text_of("TORCHELASTIC_ERROR_FILE"), *attempt = strstr(log, "/attempt_");
    if (attempt && number_of("LOCAL_WORLD_SIZE") == number_of("WORLD_SIZE"))
        return hashed_job("torchrun", log, attempt - log);

    /* mpirun starts its daemons as a step, and on the first node not at all. */
    const char *mpi = *text_of("PMIX_NAMESPACE") ? text_of("PMIX_NAMESPACE") : text_of("PMI_JOBID");
    if (*mpi && number_of("OMPI_COMM_WORLD_SIZE") > 0)
        return hashed_job("mpi", mpi, strlen(mpi));
    if (*text_of("FLUX_JOB_ID"))
        return hashed_job("flux", text_of("FLUX_JOB_ID"), strlen(text_of("FLUX_JOB_ID")));
    if (number_of("SLURM_JOB_ID") >= 0 && number_of("SLURM_STEP_ID") >= 0) {
        snprintf(text, sizeof text, "slurm-%ld.%ld", number_of("SLURM_JOB_ID"),
                 number_of("SLURM_STEP_ID"));
        return text;
    }
    if (*mpi)
        return hashed_job("mpi", mpi, strlen(mpi));
    if (!*text_of("MASTER_ADDR"))
        return "";
    snprintf(text, sizeof text, "%s %s %s", text_of("TORCHELASTIC_RUN_ID"), text_of("MASTER_ADDR"),
             text_of("MASTER_PORT"));
    return hashed_job("torchrun", text, strlen(text));
}

static void state_number(const char *key, long number)
{
    if (number >= 0)
        recorder_fact(TRACE_WHOLE_RUN, key, "%ld", number);
}

static void state_job(void)
{
    const struct launcher *launcher = find_launcher();
    const char *job = run_job();

    if (*job)
        recorder_fact(TRACE_WHOLE_RUN, FACT_JOB, "%s", job);
    state_number(FACT_RANK, run_rank());
    if (is_under_lightning()) {
        state_number(FACT_RANKS, number_of("WORLD_SIZE"));
        if (run_rank() < 0) {
            state_number(FACT_NODE, number_of("NODE_RANK"));
            state_number(FACT_LOCAL_RANK, number_of("LOCAL_RANK"));
        }
    } else if (launcher) {
        state_number(FACT_RANKS, number_of(launcher->ranks));
    }
}

void run_facts_state(void)
{
    char program[PATH_MAX];
    struct utsname system;
    struct timespec unix_time;

    /* Not argv[0], which servers overwrite with their arguments. */
    if (loader_program_path(program))
        recorder_fact(TRACE_WHOLE_RUN, FACT_PROGRAM, "%s", basename(program));
    recorder_fact(TRACE_WHOLE_RUN, FACT_PID, "%d", getpid());
    if (uname(&system) == 0) {
        recorder_fact(TRACE_WHOLE_RUN, FACT_HOST, "%s", system.nodename);
        recorder_fact(TRACE_WHOLE_RUN, FACT_SYSTEM, "%s", system.release);
    }
    clock_gettime(CLOCK_REALTIME, &unix_time);
    recorder_fact(TRACE_WHOLE_RUN, FACT_EPOCH_NS, "%" PRId64,
                  unix_time.tv_sec * SECOND_NS + unix_time.tv_nsec - recorder_now_ns());
    if (started_ns)
        recorder_fact(TRACE_WHOLE_RUN, FACT_STARTED_NS, "%" PRId64, started_ns);
    state_job();
}
