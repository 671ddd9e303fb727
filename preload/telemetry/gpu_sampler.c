#include "preload/telemetry/gpu_sampler.h"

#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"
#include "preload/recorder/threads.h"
#include "preload/telemetry/sampling.h"
#include "preload/telemetry/sysfs_source.h"
#include "preload/telemetry/sysfs_thread.h"
#include "preload/trace/facts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* NVML's own readings change about every 100 ms. */
#define PERIOD_NS (50 * MILLISECOND_NS)

/* A driver may hold up launches while it answers, so a slow one is asked less often: it is given
 * this many times as long to itself, up to a limit. A few slow answers in a row
 * are no sign: they come whenever another process starts on the GPU, which is worth seeing. */
#define SLOW_ANSWERS 3
#define REST_FACTOR 20
#define MAX_PERIOD_NS (2 * SECOND_NS)

/* Readings that took longer than this cannot be placed in time. */
#define MAX_SAMPLE_NS (500 * MILLISECOND_NS)

/* The power limit and the power mode can be changed under a running app. */
#define FACTS_PERIOD_NS (5 * SECOND_NS)

struct sampler {
    uint32_t device;
    struct gpu_identity identity;
    struct gpu *gpu;
    struct gpu_facts stated;
    int64_t next_facts_ns;
    int64_t slow_answers; /* in a row */
};

static void state_text(int device, const char *key, const char *text, const char *stated)
{
    if (text[0] && strcmp(text, stated) != 0)
        recorder_fact(device, key, "%s", text);
}

static void state_number(int device, const char *key, int64_t number, int64_t stated)
{
    if (number != TRACE_UNKNOWN && number != stated)
        recorder_fact(device, key, "%" PRId64, number);
}

static void state_facts(struct sampler *sampler)
{
    const struct gpu_facts *stated = &sampler->stated;
    struct gpu_facts facts = GPU_FACTS_UNKNOWN;
    int device = (int)sampler->device;

    sampler->gpu->describe(sampler->gpu, &facts);
    state_text(device, FACT_TELEMETRY, facts.source, stated->source ? stated->source : "");
    state_text(TRACE_WHOLE_RUN, FACT_DRIVER, facts.driver, stated->driver);
    state_text(TRACE_WHOLE_RUN, FACT_BOARD, facts.board, stated->board);
    state_text(TRACE_WHOLE_RUN, FACT_POWER_MODE, facts.power_mode, stated->power_mode);
    state_number(device, FACT_MAX_SM_MHZ, facts.max_sm_mhz, stated->max_sm_mhz);
    state_number(device, FACT_MAX_MEM_MHZ, facts.max_mem_mhz, stated->max_mem_mhz);
    state_number(device, FACT_POWER_LIMIT_MW, facts.power_limit_mw, stated->power_limit_mw);
    sampler->stated = facts;
}

/* Returns the time until the next. */
static int64_t take_sample(struct sampler *sampler)
{
    struct trace_gpu_sample sample = GPU_SAMPLE_UNKNOWN;

    if (recorder_now_ns() >= sampler->next_facts_ns) {
        state_facts(sampler);
        sampler->next_facts_ns = recorder_now_ns() + FACTS_PERIOD_NS;
    }
    sample.device = sampler->device;
    sample.time_ns = recorder_now_ns();
    sampler->gpu->sample(sampler->gpu, &sample);

    int64_t took_ns = recorder_now_ns() - sample.time_ns;
    if (took_ns <= MAX_SAMPLE_NS && gpu_sample_has_readings(&sample))
        sampling_keep_gpu(&sample);
    int64_t rest_ns = took_ns * REST_FACTOR;
    sampler->slow_answers = rest_ns > PERIOD_NS ? sampler->slow_answers + 1 : 0;
    if (sampler->slow_answers <= SLOW_ANSWERS)
        return PERIOD_NS;
    return rest_ns < MAX_PERIOD_NS ? rest_ns : MAX_PERIOD_NS;
}

/* NVML's descriptors must be in the app's table, since the app may call it too. */
static struct gpu *open_files(const struct gpu_identity *identity, bool is_beside_nvml)
{
    if (is_beside_nvml)
        return sysfs_thread_open(identity);
    return sampling_may_open_files() ? sysfs_open("", identity) : NULL;
}

static void *run(void *argument)
{
    struct sampler sampler = *(struct sampler *)argument;

    free(argument);
    sampler.gpu = gpu_open(&sampler.identity, open_files);
    if (!sampler.gpu) {
        sampling_leave_library();
        return NULL;
    }
    do {
        int64_t rest_ns = take_sample(&sampler);
        sampling_leave_library();
        sampling_sleep(rest_ns);
    } while (sampling_enter_library());
    sampler.gpu->close(sampler.gpu);
    return NULL;
}

void gpu_sampler_start(uint32_t device, const struct gpu_identity *identity)
{
    struct sampler *sampler = malloc(sizeof *sampler);

    if (!sampler)
        return;
    *sampler = (struct sampler){device, *identity, .stated = GPU_FACTS_UNKNOWN};
    /* Not on the new thread: the app could fork in the middle of its dlopen. */
    thread_is_borrowed = true;
    gpu_load_source(identity);
    thread_is_borrowed = false;
    if (!sampling_start_in_library("kwatch-gpu", run, sampler))
        free(sampler);
}
