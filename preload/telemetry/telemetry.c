#include "preload/telemetry/telemetry.h"

#include "preload/telemetry/gpu_sampler.h"
#include "preload/telemetry/host_sampler.h"
#include "preload/telemetry/launchers.h"
#include "preload/telemetry/libraries.h"
#include "preload/telemetry/run_facts.h"
#include "preload/telemetry/sampling.h"
#include "preload/telemetry/stall_log.h"
#include "preload/telemetry/stall_sampler.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#define MAX_SAMPLED_GPUS 64

static _Atomic uint64_t sampled_gpus; /* a bit for each */

void telemetry_start(void)
{
    int saved_errno = errno;

    run_facts_state();
    host_sampler_watch(gettid());
    host_sampler_start();
    libraries_watch();
    errno = saved_errno;
}

void telemetry_add_gpu(uint32_t device, const struct gpu_identity *identity)
{
    uint64_t bit = device < MAX_SAMPLED_GPUS ? UINT64_C(1) << device : 0;
    int saved_errno = errno;

    if (bit && !(atomic_fetch_or(&sampled_gpus, bit) & bit)) {
        sampling_note_activity();
        gpu_sampler_start(device, identity);
    }
    errno = saved_errno;
}

void telemetry_note_call(uint32_t thread)
{
    host_sampler_watch(thread);
}

void telemetry_collect(struct trace_batch *batch, struct trace_catalog *catalog, bool is_last)
{
    sampling_collect(batch);
    stall_log_collect(batch, catalog, is_last);
}

void telemetry_after_fork(void)
{
    sampled_gpus = 0;
    sampling_after_fork();
    host_sampler_after_fork();
    launchers_after_fork();
    stall_sampler_after_fork();
    stall_log_after_fork();
}
