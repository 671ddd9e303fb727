/* The checks of what is recorded beside the launches. */
#include "analyzer/doctor/checks.h"

#include "preload/callsite/libunwind_loader.h"
#include "preload/nvtx/nvtx_api.h"
#include "preload/recorder/descriptor.h"
#include "preload/telemetry/cgroup.h"
#include "preload/telemetry/nvml_api.h"
#include "preload/telemetry/sysfs_source.h"
#include "preload/telemetry/thread_times.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIST_BYTES 128

#define SANDBOX_ADVICE "This needs Linux 5.9, or a container without a seccomp filter."

static void *try_own_descriptors(void *has_them)
{
    *(bool *)has_them = descriptors_make_private();
    return NULL;
}

/* The library's samplers read no file unless their threads get descriptors of their own. */
static bool samplers_may_open_files(void)
{
    bool has_them = false;
    pthread_t thread;

    if (pthread_create(&thread, NULL, try_own_descriptors, &has_them) == 0)
        pthread_join(thread, NULL);
    return has_them;
}

static void list_if(bool condition, char list[static LIST_BYTES], const char *item)
{
    size_t length = strlen(list);

    if (condition)
        snprintf(list + length, LIST_BYTES - length, "%s%s", length ? ", " : "", item);
}

static void describe_readings(const char *name, struct gpu *gpu)
{
    struct trace_gpu_sample sample = GPU_SAMPLE_UNKNOWN;
    struct gpu_facts facts = GPU_FACTS_UNKNOWN;
    char readings[LIST_BYTES] = "";

    gpu->describe(gpu, &facts);
    /* Twice, for the sources that have power only as a growth of energy. */
    gpu->sample(gpu, &sample);
    sample.time_ns++;
    gpu->sample(gpu, &sample);
    /* A GPU that is asleep has no clock now, but will when it works. */
    list_if(sample.sm_mhz != TRACE_UNKNOWN || facts.max_sm_mhz != TRACE_UNKNOWN, readings, "clock");
    list_if(sample.temp_c != TRACE_UNKNOWN, readings, "temperature");
    list_if(sample.power_mw != TRACE_UNKNOWN, readings, "power");
    list_if(sample.reasons != TRACE_UNKNOWN, readings, "throttle reasons");
    check_say(HEALTH_OK, NULL, "%s, from %s%s%s: %s", name, facts.source,
              facts.driver[0] ? " of driver " : "", facts.driver, readings);
}

static struct gpu *open_files(const struct gpu_identity *identity, bool is_beside_nvml)
{
    (void)is_beside_nvml;
    return samplers_may_open_files() ? sysfs_open("", identity) : NULL;
}

void check_telemetry(const char *name, const struct gpu_identity *identity)
{
    static const char consequence[] = "a change of clock cannot be named as a cause";

    check_turn_to("GPU samples");
    bool is_loaded = gpu_load_source(identity);
    struct gpu *gpu = gpu_open(identity, open_files);
    if (gpu) {
        describe_readings(name, gpu);
        gpu->close(gpu);
    } else if (!is_loaded) {
        check_say(HEALTH_ABSENT,
                  "It comes with nvidia-smi. In a container, add `utility` to "
                  "NVIDIA_DRIVER_CAPABILITIES.",
                  "%s: no " NVML_LIBRARY ", so %s", name, consequence);
    } else if (identity->vendor == PCI_VENDOR_NVIDIA) {
        check_say(HEALTH_ABSENT, "See whether `nvidia-smi -q -d CLOCK` shows its clocks.",
                  "%s: NVML has no readings of it, so %s", name, consequence);
    } else if (!samplers_may_open_files()) {
        check_say(HEALTH_ABSENT, SANDBOX_ADVICE, "%s: /sys is not read in this sandbox, so %s",
                  name, consequence);
    } else {
        check_say(HEALTH_ABSENT, "The amdgpu, i915 and xe drivers are known; /sys must be mounted.",
                  "%s: not found under /sys, so %s", name, consequence);
    }
}

void check_call_sites(void)
{
    struct libunwind libunwind;

    if (libunwind_load(&libunwind))
        check_say(HEALTH_OK, NULL, "by " LIBUNWIND_LIBRARY);
    else if (HAVE_LIBUNWIND)
        check_say(HEALTH_ABSENT, "`apt install libunwind8`",
                  "no " LIBUNWIND_LIBRARY ": findings point only at Python code");
    else
        check_say(HEALTH_ABSENT, "`apt install libunwind-dev`, and build kwatch again.",
                  "built without libunwind: findings point only at Python code");
}

void check_host_samples(void)
{
    struct cgroup *cgroup = cgroup_open("");
    bool has_run_queue = thread_run_queue_ns(gettid()) != TRACE_UNKNOWN;
    char readings[LIST_BYTES] = "CPU time";

    list_if(has_run_queue, readings, "run-queue delay");
    list_if(cgroup, readings, "cgroup throttling");
    cgroup_close(cgroup);
    if (!samplers_may_open_files())
        check_say(HEALTH_ABSENT, SANDBOX_ADVICE,
                  "none in this sandbox, and no samples of stalls: reports name fewer causes");
    else if (has_run_queue)
        check_say(HEALTH_OK, NULL, "%s", readings);
    else
        check_say(HEALTH_ABSENT, "This needs a kernel with CONFIG_SCHED_INFO, and /proc.",
                  "only %s: a starved thread cannot be told from a blocked one", readings);
}

void check_nvtx(void)
{
    const char *tool = getenv(NVTX_TOOL_VARIABLE);

    if (tool)
        check_say(HEALTH_ABSENT, "Unset " NVTX_TOOL_VARIABLE " to have them recorded.",
                  "left to another tool: %s", tool);
    else
        check_say(HEALTH_OK, NULL, "recorded; no other tool has claimed them");
}
