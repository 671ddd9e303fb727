#include "analyzer/model/run.h"

#include "analyzer/base/names.h"
#include "analyzer/base/units.h"
#include "analyzer/model/budget.h"
#include "analyzer/model/gather.h"
#include "analyzer/model/stats.h"
#include "analyzer/model/surroundings.h"
#include "preload/trace/facts.h"
#include "preload/trace/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_recording(const struct run_source *source, struct input_sink sink,
                           struct error *error)
{
    return input_read(source->context, source->catalog, sink, error);
}

struct run_source run_source_of(const struct recording *recording, struct trace_catalog *catalog)
{
    return (struct run_source){read_recording, recording, catalog};
}

struct reading {
    struct run *run;
    struct gather *gather;
    int64_t last_wanted_ns; /* the end of the last focus */
    bool done;
};

static bool take_all(void *context, const struct trace_batch *batch, struct error *error)
{
    struct reading *reading = context;
    int64_t origin_ns = input_earlier_origin_ns(reading->run->catalog, batch);
    if (origin_ns != TRACE_UNKNOWN) {
        reading->run->options.resumed = true;
        reading->run->options.origin_ns = origin_ns;
    }
    surroundings_add(reading->run, batch);
    return gather_batch(reading->gather, batch, error);
}

static bool take_foci(void *context, const struct trace_batch *batch, struct error *error)
{
    struct reading *reading = context;
    reading->done = batch->launches.count > 0;
    for (size_t i = 0; reading->done && i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        reading->done = MAX_OF(launch->call_ns, launch->start_ns) > reading->last_wanted_ns;
    }
    return reading->done ? error_set(error, "the rest is not needed")
                         : gather_batch(reading->gather, batch, error);
}

/* The loop is passed as often as the rarest of the kernels that make up nearly all launches. */
static double count_passes(const struct run *run, uint32_t device)
{
    float *counts = xreallocarray(NULL, run->series.count, sizeof *counts);
    size_t count = 0;
    double total = 0, passes = 1;
    for (size_t i = 0; i < run->series.count; i++) {
        if (run->series.items[i].device == device) {
            counts[count++] = (float)run->series.items[i].timed;
            total += (double)run->series.items[i].timed;
        }
    }
    stats_sort(counts, count);
    for (double rare = 0; count > 0 && rare < 0.95 * total; rare += passes)
        passes = counts[--count];
    free(counts);
    return passes;
}

static void complete_series(struct run *run)
{
    for (size_t i = 0; i < run->series.count; i++)
        if (run->series.items[i].is_disordered)
            LIST_SORT(&run->series.items[i].points, stats_by_leading_key);
    budget_scale(run);
    for (uint32_t id = 0; id < run->devices.count; id++)
        if (run->devices.items[id].launches)
            run->devices.items[id].passes = count_passes(run, id);
}

bool run_read(struct run *run, struct run_source source, const struct run_options *options,
              struct error *error)
{
    *run = (struct run){.source = source, .options = *options, .catalog = source.catalog};
    run->call_sites = call_sites_new(run->catalog);
    struct reading reading = {.run = run, .gather = gather_new(run, NULL, 0)};
    bool read = source.read(&source, (struct input_sink){take_all, &reading}, error);
    gather_end(reading.gather);
    if (!read) {
        run_free(run);
        return false;
    }
    complete_series(run);
    surroundings_end(run);
    for (size_t i = 0; i < run->devices.count; i++)
        iterations_complete(&run->devices.items[i].iterations, run);
    return true;
}

bool run_read_closer(struct run *closer, const struct run *run, const struct focus *foci,
                     size_t count, struct error *error)
{
    *closer = (struct run){.source = run->source, .catalog = run->catalog};
    struct reading reading = {closer, gather_new(closer, foci, count), INT64_MIN, false};
    for (size_t i = 0; i < count; i++)
        reading.last_wanted_ns = MAX_OF(reading.last_wanted_ns, foci[i].until_ns);
    bool read = run->source.read(&run->source, (struct input_sink){take_foci, &reading}, error);
    gather_end(reading.gather);
    if (!read && !reading.done) {
        run_free(closer);
        return false;
    }
    complete_series(closer);
    return true;
}

void run_free(struct run *run)
{
    for (size_t i = 0; i < run->series.count; i++)
        series_free(&run->series.items[i]);
    for (size_t i = 0; i < run->devices.count; i++) {
        free(run->devices.items[i].iterations.rounds.items);
        free(run->devices.items[i].samples.items);
    }
    free(run->series.items);
    free(run->tallies.items);
    free(run->devices.items);
    free(run->host_samples.items);
    free(run->launchers.items);
    free(run->spans.items);
    free(run->argument_log.rows.items);
    if (run->call_sites)
        call_sites_free(run->call_sites);
    host_log_free(&run->host_log);
    free(run->node_samples.list.items);
    failures_free(&run->failures);
    ranges_free(&run->ranges);
    free(run->losses.items);
    free(run->facts.items);
    free(run->unfinished.items);
    *run = (struct run){0};
}

struct device *run_device(struct run *run, int64_t id)
{
    if (id < 0 || id >= TRACE_MAX_DEVICES)
        return NULL;
    while (run->devices.count <= (size_t)id)
        *LIST_ADD(&run->devices) = (struct device){.sample_stride = 1};
    return &run->devices.items[id];
}

const struct trace_lane *run_lane(const struct run *run, uint32_t lane)
{
    return &trace_catalog_lanes(run->catalog)[lane];
}

const struct trace_shape *run_shape(const struct run *run, uint32_t shape)
{
    return &trace_catalog_shapes(run->catalog)[shape];
}

const char *run_shape_name(const struct run *run, uint32_t shape)
{
    return trace_catalog_string(run->catalog, run_shape(run, shape)->name);
}

char *run_short_name(const struct run *run, uint32_t shape)
{
    return run_short_string(run, run_shape(run, shape)->name);
}

char *run_short_string(const struct run *run, uint32_t string)
{
    return name_short(trace_catalog_string(run->catalog, string));
}

size_t run_device_count(const struct run *run)
{
    size_t count = 0;

    for (size_t i = 0; i < run->devices.count; i++)
        count += run->devices.items[i].launches > 0;
    return count;
}

bool run_is_estimated(const struct run *run)
{
    return run->launches[TRACE_KERNEL][TRACE_UNTIMED_BUDGET] ||
           run->launches[TRACE_GRAPH][TRACE_UNTIMED_BUDGET];
}

bool run_has_beginning(const struct run *run)
{
    return !run->options.resumed && run->options.from_ns == 0 &&
           !run_fact(run, TRACE_WHOLE_RUN, FACT_EARLIER_LAUNCHES);
}

char *shape_text(const struct trace_shape *shape)
{
    const uint32_t *grid = shape->grid, *block = shape->block;
    if (shape->kind == TRACE_COPY || shape->kind == TRACE_FILL)
        return xstrdup(format_bytes((double)shape->bytes).text);
    if (grid[0] == 0)
        return xstrdup("any shape");
    if (block[0] == 0)
        return xasprintf("size %ux%ux%u", grid[0], grid[1], grid[2]);
    return xasprintf("grid %ux%ux%u, block %ux%ux%u", grid[0], grid[1], grid[2], block[0], block[1],
                     block[2]);
}

const char *run_fact(const struct run *run, int64_t device, const char *key)
{
    for (size_t i = 0; i < run->facts.count; i++) {
        const struct trace_fact *fact = &run->facts.items[i];
        if (fact->device == device && !strcmp(trace_catalog_string(run->catalog, fact->key), key))
            return trace_catalog_string(run->catalog, fact->value);
    }
    return NULL;
}

double run_fact_number(const struct run *run, int64_t device, const char *key)
{
    const char *text = run_fact(run, device, key);
    char *end;
    if (!text)
        return NAN;
    double number = strtod(text, &end);
    return end == text ? NAN : number;
}

double shape_size(const struct trace_shape *shape)
{
    double threads = 1;

    if (shape->kind == TRACE_COPY || shape->kind == TRACE_FILL)
        return shape->bytes ? (double)shape->bytes : NAN;
    for (size_t i = 0; i < 3; i++)
        threads *= (double)MAX_OF(shape->grid[i], 1) * MAX_OF(shape->block[i], 1);
    return shape->grid[0] ? threads : NAN;
}
