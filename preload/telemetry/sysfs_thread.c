#include "preload/telemetry/sysfs_thread.h"

#include "preload/recorder/recorder.h"
#include "preload/telemetry/sampling.h"
#include "preload/telemetry/sysfs_source.h"

#include <semaphore.h>
#include <stdlib.h>

struct request {
    struct gpu_facts *facts;
    struct trace_gpu_sample *sample; /* with neither, the thread ends */
};

struct sysfs_thread {
    struct gpu base;
    struct gpu_identity identity;
    struct gpu *files;
    struct request request;
    sem_t asked, answered;
};

/* Our threads block signals, but glibc's own for setuid() still ends a wait. */
static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *serve(void *argument)
{
    struct sysfs_thread *self = argument;

    self->files = sampling_may_open_files() ? sysfs_open("", &self->identity) : NULL;
    for (;;) {
        sem_post(&self->answered);
        await(&self->asked);
        if (self->request.facts)
            self->files->describe(self->files, self->request.facts);
        else if (self->request.sample)
            self->files->sample(self->files, self->request.sample);
        else
            break;
    }
    if (self->files)
        self->files->close(self->files);
    free(self);
    return NULL;
}

static void ask(struct gpu *gpu, struct request request)
{
    struct sysfs_thread *self = (struct sysfs_thread *)gpu;

    self->request = request;
    sem_post(&self->asked);
    if (request.facts || request.sample)
        await(&self->answered);
}

static void describe(struct gpu *gpu, struct gpu_facts *facts)
{
    ask(gpu, (struct request){.facts = facts});
}

static void take_sample(struct gpu *gpu, struct trace_gpu_sample *sample)
{
    ask(gpu, (struct request){.sample = sample});
}

static void close_gpu(struct gpu *gpu)
{
    ask(gpu, (struct request){0});
}

struct gpu *sysfs_thread_open(const struct gpu_identity *identity)
{
    struct sysfs_thread *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (struct sysfs_thread){{describe, take_sample, close_gpu}, .identity = *identity};
    sem_init(&self->asked, false, 0);
    sem_init(&self->answered, false, 0);
    if (!recorder_spawn("kwatch-sysfs", serve, self)) {
        free(self);
        return NULL;
    }
    await(&self->answered);
    if (self->files)
        return &self->base;
    close_gpu(&self->base);
    return NULL;
}
