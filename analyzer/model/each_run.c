#include "analyzer/model/each_run.h"

#include "analyzer/base/cores.h"
#include "analyzer/base/progress.h"

#include <pthread.h>
#include <stdatomic.h>

struct run_queue {
    const struct recording *recordings;
    size_t count;
    const struct run_options *options;
    run_visitor *visitor;
    void *context;

    atomic_bool failed;
    pthread_mutex_t lock; /* guards `turn` */
    pthread_cond_t turn_passed;
    size_t turn;
    struct error *error; /* written by the visit whose turn it is */
};

bool visit_wait_turn(struct visit *visit)
{
    struct run_queue *queue = visit->queue;

    pthread_mutex_lock(&queue->lock);
    while (queue->turn != visit->index)
        pthread_cond_wait(&queue->turn_passed, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    return !queue->failed;
}

static void pass_turn(struct visit *visit, bool succeeded)
{
    struct run_queue *queue = visit->queue;

    if (visit_wait_turn(visit) && !succeeded) {
        *queue->error = visit->error;
        queue->failed = true;
    }
    pthread_mutex_lock(&queue->lock);
    queue->turn++;
    pthread_cond_broadcast(&queue->turn_passed);
    pthread_mutex_unlock(&queue->lock);
}

struct watched_sink {
    struct input_sink sink;
    const struct run_queue *queue;
};

static bool take_unless_failed(void *context, const struct trace_batch *batch, struct error *error)
{
    struct watched_sink *watched = context;

    return !watched->queue->failed && watched->sink.take(watched->sink.context, batch, error);
}

/* A bad file is refused at once, however long the others are. */
static bool read_unless_failed(const struct run_source *source, struct input_sink sink,
                               struct error *error)
{
    const struct visit *visit = source->context;
    struct watched_sink watched = {sink, visit->queue};

    return input_read(&visit->queue->recordings[visit->index], source->catalog,
                      (struct input_sink){take_unless_failed, &watched}, error);
}

static void read_and_visit(void *context, size_t index)
{
    struct run_queue *queue = context;
    struct run run;
    struct visit visit = {.index = index, .run = &run, .queue = queue};
    struct run_source source = {read_unless_failed, &visit, input_catalog_new()};

    if (queue->count > CORES_MOST_SHARING)
        progress_show("Reading the processes", index, queue->count);

    bool read = !queue->failed && run_read(&run, source, queue->options, &visit.error);
    pass_turn(&visit, read && queue->visitor(queue->context, &visit));
    if (read)
        run_free(&run);
    trace_catalog_free(source.catalog);
}

bool each_run(const struct recording *recordings, size_t count, const struct run_options *options,
              run_visitor *visitor, void *context, struct error *error)
{
    struct run_queue queue = {
        .recordings = recordings,
        .count = count,
        .options = options,
        .visitor = visitor,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_passed = PTHREAD_COND_INITIALIZER,
        .error = error,
    };

    cores_share(count, read_and_visit, &queue);
    return !queue.failed;
}
