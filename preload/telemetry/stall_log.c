#include "preload/telemetry/stall_log.h"

#include "preload/telemetry/sampling.h"

#include <pthread.h>
#include <stdlib.h>

/* Of up to 19 KB each, should the writer stop collecting. A frame has at most 60 for each device.
 */
#define MAX_RUNS 512

struct stall_run {
    struct stall_run *next;
    bool has_ended;
    int64_t paused_ns;
    int64_t from_ns, until_ns, busy_ns, count; /* of the samples that no frame has yet */
    int64_t stack_ns; /* under which the frame being made has its stack, or unknown */
    struct stall_sample sample;
};

/* Guards the runs. Only the sampler and the writer take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stall_run *oldest, **end = &oldest;
static size_t run_count;

static bool have_one_stack(const struct stall_sample *one, const struct stall_sample *other)
{
    return one->thread == other->thread && stack_equals(&one->stack, &other->stack);
}

static struct stall_run *new_run(const struct stall_sample *sample, int64_t paused_ns)
{
    pthread_mutex_lock(&lock);
    struct stall_run *run = run_count < MAX_RUNS ? malloc(sizeof *run) : NULL;
    if (run) {
        run->next = NULL;
        run->has_ended = false;
        run->paused_ns = paused_ns;
        run->busy_ns = run->count = 0;
        run->sample.kind = sample->kind;
        run->sample.thread = sample->thread;
        run->sample.name = sample->name;
        stack_clear(&run->sample.stack);
        for (size_t i = 0; i < sample->stack.depth; i++)
            stack_add(&run->sample.stack, sample->stack.frames[i]);
        *end = run;
        end = &run->next;
        run_count++;
    }
    pthread_mutex_unlock(&lock);
    return run;
}

struct stall_run *stall_log_add(struct stall_run *run, const struct stall_sample *sample,
                                struct stall_tick tick)
{
    if (!run || run->sample.kind != sample->kind || run->sample.name != sample->name ||
        !have_one_stack(&run->sample, sample)) {
        stall_log_end(run);
        run = new_run(sample, tick.paused_ns);
    }
    if (run)
        stall_log_extend(run, tick);
    return run;
}

/* A run lies within its pause, though a sample of a short one also stands for those that no tick
 * fell into. */
void stall_log_extend(struct stall_run *run, struct stall_tick tick)
{
    int64_t from_ns = tick.now_ns - tick.weight_ns;

    pthread_mutex_lock(&lock);
    if (!run->count++)
        run->from_ns = from_ns > tick.paused_ns ? from_ns : (tick.paused_ns | NOISE_BITS) + 1;
    run->until_ns = tick.now_ns;
    run->busy_ns += tick.weight_ns;
    pthread_mutex_unlock(&lock);
}

void stall_log_end(struct stall_run *run)
{
    if (!run)
        return;
    pthread_mutex_lock(&lock);
    run->has_ended = true;
    pthread_mutex_unlock(&lock);
}

static void write_stack(struct stall_run *run, struct trace_batch *batch,
                        struct trace_catalog *catalog)
{
    const struct stall_run *same = oldest;

    while (same != run &&
           (same->stack_ns == TRACE_UNKNOWN || !have_one_stack(&same->sample, &run->sample)))
        same = same->next;
    run->stack_ns = same == run ? run->until_ns : same->stack_ns;
    if (same == run)
        stack_write(
            &run->sample.stack,
            (struct trace_stack_frame){.call_ns = run->stack_ns, .thread = run->sample.thread},
            batch, catalog);
}

static void write_run(struct stall_run *run, struct trace_batch *batch,
                      struct trace_catalog *catalog)
{
    if (run->sample.stack.depth)
        write_stack(run, batch, catalog);
    struct trace_activity row = {
        .time_ns = run->from_ns,
        .duration_ns = run->until_ns - run->from_ns,
        .busy_ns = run->busy_ns,
        .count = run->count,
        .kind = run->sample.kind,
        .thread = run->sample.thread,
        .name = run->sample.name ? stack_add_text(catalog, run->sample.name) : 0,
        .stack_ns = run->stack_ns,
    };
    trace_batch_add_activities(batch, &row, 1);
    run->busy_ns = run->count = 0;
}

/* A run that goes on is written each time that its pause has doubled, so an idle day is 20 rows. */
static bool is_due(const struct stall_run *run)
{
    return run->has_ended || run->until_ns - run->from_ns >= run->from_ns - run->paused_ns;
}

static void free_ended(void)
{
    for (end = &oldest; *end;) {
        struct stall_run *run = *end;

        if (run->has_ended) {
            *end = run->next;
            free(run);
            run_count--;
        } else {
            end = &run->next;
        }
    }
}

void stall_log_collect(struct trace_batch *batch, struct trace_catalog *catalog, bool is_last)
{
    pthread_mutex_lock(&lock);
    for (struct stall_run *run = oldest; run; run = run->next) {
        run->stack_ns = TRACE_UNKNOWN;
        if (run->count && (is_last || is_due(run)))
            write_run(run, batch, catalog);
    }
    free_ended();
    pthread_mutex_unlock(&lock);
}

void stall_log_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    oldest = NULL;
    end = &oldest;
    run_count = 0;
}
