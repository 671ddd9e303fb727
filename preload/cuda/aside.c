#include "preload/cuda/aside.h"

#include "preload/cuda/cupti_library.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#define FIRST_LEAKING_MAJOR 13
/* A thread starts in well under this, unless the caller holds the loader's lock. */
#define START_PATIENCE_NS (500 * MILLISECOND_NS)

enum stage {
    OFFERED,
    WITHDRAWN,
    TAKEN,
    DONE,
};

/* Freed by whichever of the two threads lets go of it last. */
struct job {
    _Atomic uint32_t stage, holders;
    CUresult (*call)(const void *argument);
    const void *argument;
    CUcontext context;
    CUresult result;
};

static bool settle(struct job *job, enum stage stage)
{
    return atomic_compare_exchange_strong(&job->stage, &(uint32_t){OFFERED}, stage);
}

static void let_go(struct job *job)
{
    if (--job->holders == 0)
        free(job);
}

static void *run_job(void *argument)
{
    struct job *job = argument;

    /* The driver may need the loader's lock, so the job is taken only once that proves free. */
    dladdr(job, &(Dl_info){0});
    CU(cuThreadExchangeStreamCaptureMode)(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
    if (job->stage == OFFERED && CU(cuCtxPushCurrent_v2)(job->context) == CUDA_SUCCESS) {
        bool is_taken = settle(job, TAKEN);
        if (is_taken)
            job->result = job->call(job->argument);
        CU(cuCtxPopCurrent_v2)(&(CUcontext){0});
        if (is_taken)
            job->stage = DONE;
    }
    settle(job, WITHDRAWN);
    announce_change(&job->stage);
    let_go(job);
    return NULL;
}

/* False if the call has not been made, and never will be. */
static bool hand_over(struct job *job)
{
    job->holders = 2;
    if (!recorder_spawn("kwatch-graph", run_job, job)) {
        job->holders = 1;
        return false;
    }
    int64_t deadline_ns = recorder_now_ns() + START_PATIENCE_NS;
    while (job->stage == OFFERED && wait_for_change(&job->stage, OFFERED, deadline_ns))
        continue;
    settle(job, WITHDRAWN);
    while (job->stage == TAKEN)
        wait_for_change(&job->stage, TAKEN, INT64_MAX);
    return job->stage == DONE;
}

CUresult call_aside(CUresult (*call)(const void *argument), const void *argument)
{
    CUcontext context;

    if (cupti_major_in_use() < FIRST_LEAKING_MAJOR || !recorder_is_enabled(&cuda_source) ||
        CU(cuCtxGetCurrent)(&context) || !context)
        return call(argument);

    int saved_errno = errno;
    struct job *job = malloc(sizeof *job);
    if (!job)
        return call(argument);
    *job = (struct job){.call = call, .argument = argument, .context = context};
    CUresult result = hand_over(job) ? job->result : call(argument);
    let_go(job);
    errno = saved_errno;
    return result;
}
