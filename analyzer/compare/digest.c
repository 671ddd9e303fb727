#include "analyzer/compare/digest.h"

#include "analyzer/base/names.h"
#include "analyzer/model/stats.h"
#include "preload/trace/facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No real shape has this, so it keeps a kernel's key apart from those of its cells. */
#define KERNEL_KEY_MARK 1

/* Where the launches of one of the run's shapes go. */
struct destination {
    uint32_t kernel, cell;
};

struct adding {
    struct digest *digest;
    const struct run *run;
    uint32_t *names;                  /* by the run's string: one more than that among the keys */
    struct destination *destinations; /* by the run's shape */
};

static uint32_t place_of(const struct digest *digest, uint32_t key)
{
    return key < digest->places.count ? digest->places.items[key] : 0;
}

static void set_place(struct digest *digest, uint32_t key, size_t place)
{
    while (digest->places.count <= key)
        *LIST_ADD(&digest->places) = 0;
    digest->places.items[key] = (uint32_t)place;
}

static uint32_t name_key(struct adding *adding, uint32_t name)
{
    if (!adding->names[name]) {
        char *full = name_demangle(trace_catalog_string(adding->run->catalog, name));

        adding->names[name] =
            trace_catalog_add_string(adding->digest->keys, full, strlen(full)) + 1;
        free(full);
    }
    return adding->names[name] - 1;
}

/* Finds or makes the kernel and the cell of a shape. */
static bool add_shape(struct adding *adding, uint32_t id)
{
    struct digest *digest = adding->digest;
    const struct trace_shape *shape = run_shape(adding->run, id);
    struct trace_shape whole = {
        .name = name_key(adding, shape->name), .kind = shape->kind, .code.hash = KERNEL_KEY_MARK};
    struct trace_shape part = *shape;

    part.name = whole.name;
    part.code = (struct trace_code){0};
    part.blocks_per_sm = 0;
    if (whole.name == TRACE_NO_ID)
        return false;

    uint32_t kernel_key = trace_catalog_add_shape(digest->keys, &whole);
    uint32_t cell_key = trace_catalog_add_shape(digest->keys, &part);
    if (kernel_key == TRACE_NO_ID || cell_key == TRACE_NO_ID)
        return false;

    if (!place_of(digest, kernel_key)) {
        *LIST_ADD(&digest->kernels) = (struct digest_kernel){
            .name = xstrdup(run_shape_name(adding->run, id)),
            .key = kernel_key,
            .kind = shape->kind,
            .first_launch = INT64_MAX,
        };
        set_place(digest, kernel_key, digest->kernels.count);
    }

    struct digest_kernel *kernel = &digest->kernels.items[place_of(digest, kernel_key) - 1];
    if (!place_of(digest, cell_key)) {
        if (!kernel->cells.items) { /* most kernels have one, and cells are large */
            kernel->cells.items = xcalloc(1, sizeof(struct cell));
            kernel->cells.capacity = 1;
        }
        *LIST_ADD(&kernel->cells) = (struct cell){.key = cell_key};
        set_place(digest, cell_key, kernel->cells.count);
    }
    adding->destinations[id] =
        (struct destination){place_of(digest, kernel_key) - 1, place_of(digest, cell_key) - 1};
    return true;
}

static struct digest_kernel *kernel_of(const struct adding *adding, uint32_t shape)
{
    return &adding->digest->kernels.items[adding->destinations[shape].kernel];
}

static struct cell *cell_of(const struct adding *adding, uint32_t shape)
{
    return &kernel_of(adding, shape)->cells.items[adding->destinations[shape].cell];
}

static void rekey_neighbours(const struct adding *adding, struct conditions *conditions)
{
    for (enum proximity proximity = 0; proximity < PROXIMITY_COUNT; proximity++)
        for (size_t i = 0; i < NEIGHBOURS; i++) {
            struct neighbour *neighbour = &conditions->neighbours[proximity][i];

            if (neighbour->share > 0)
                neighbour->shape = cell_of(adding, neighbour->shape)->key;
        }
}

static void add_series(struct adding *adding, const struct series *series,
                       const struct conditions *device)
{
    const struct run *run = adding->run;
    struct digest_kernel *kernel = kernel_of(adding, series->shape);
    struct cell *cell = cell_of(adding, series->shape);
    struct conditions conditions = conditions_of_series(run, series, device);
    double total_ns = (double)series->total_ns * series->scale;

    cell->timed += (double)series->timed * series->scale;
    cell->total_ns += total_ns;
    kernel->total_ns += total_ns;
    kernel->first_launch = MIN_OF(kernel->first_launch, series->launches_before);
    if (kernel->kind == TRACE_KERNEL || kernel->kind == TRACE_GRAPH)
        adding->digest->totals.kernel_ns += total_ns;
    adding->digest->timed_replays |= kernel->kind == TRACE_GRAPH;
    adding->digest->records_transfers |= kernel->kind == TRACE_COPY;
    rekey_neighbours(adding, &conditions);
    conditions_add(&cell->conditions, &conditions, total_ns);
    conditions_add(&adding->digest->conditions, &conditions, total_ns);
    scatter_add(&cell->scatter, (double)series->total_ns, (double)series->timed);
    samples_add(&cell->samples, series);
    for (size_t i = 1; i < series->points.count; i++) {
        const struct point *point = &series->points.items[i];
        double weight = series_weight(series, point) * series->scale;

        for (enum metric metric = METRIC_WAIT; metric < METRIC_COUNT; metric++)
            cell->idle_ns[metric] += weight * greater(point->ns[metric], 0);
    }
    if (series->points.count == 0)
        return;

    const struct point *last = &series->points.items[series->points.count - 1];
    cell->in_graph |= run_lane(run, last->lane)->flags & TRACE_LANE_IN_GRAPH;
}

static double length_of(const struct run *run)
{
    return (double)run->until_ns - (double)run->from_ns;
}

static void add_devices(struct adding *adding, int64_t wanted)
{
    const struct run *run = adding->run;
    struct conditions *devices = xcalloc(run->devices.count, sizeof *devices);

    for (uint32_t id = 0; id < run->devices.count; id++)
        if (run->devices.items[id].launches && (wanted == EVERY_DEVICE || wanted == id)) {
            devices[id] = conditions_of_period(run, id, run->from_ns, run->until_ns);
            adding->digest->device_ns += length_of(run);
            adding->digest->working_ns +=
                length_of(run) - run->devices.items[id].iterations.account.ns[PART_REST];
            host_profile_add_device(&adding->digest->host, run, id);
            environment_add_facts(&adding->digest->environment, run, id);
        }
    for (size_t i = 0; i < run->series.count; i++) {
        const struct series *series = &run->series.items[i];

        if (wanted == EVERY_DEVICE || wanted == series->device)
            add_series(adding, series, &devices[series->device]);
    }
    free(devices);
}

/* The latest are those of the loop. */
static void add_stacks(struct adding *adding)
{
    const struct run *run = adding->run;
    size_t count;
    const struct placed_capture *placed = call_sites_placed(run->call_sites, &count);

    for (size_t i = count; i-- > 0;) {
        uint32_t shape = placed[i].shape;
        uint32_t flags = placed[i].lane_flags & (TRACE_LANE_PAGEABLE | TRACE_LANE_LEGACY_STREAM);

        if (!flags || shape >= run->tallies.count || !run->tallies.items[shape].launches)
            continue;

        struct cell *cell = cell_of(adding, shape);
        if (!cell->stack) {
            cell->stack = call_sites_save(run->call_sites, &placed[i].capture);
            cell->stack_flags = flags;
        }
    }
}

/* A sample is placed by the nearest replay of its graph that was timed as a whole. */
static void add_node_samples(struct adding *adding, int64_t device)
{
    const struct run *run = adding->run;
    const struct series **graphs =
        xcalloc(trace_catalog_string_count(run->catalog), sizeof(struct series *));

    for (size_t i = 0; i < run->series.count; i++) {
        const struct series *series = &run->series.items[i];
        const struct trace_shape *shape = run_shape(run, series->shape);

        if (shape->kind == TRACE_GRAPH && series->points.count &&
            (device == EVERY_DEVICE || device == series->device) &&
            (!graphs[shape->name] || series->timed > graphs[shape->name]->timed))
            graphs[shape->name] = series;
    }
    for (size_t i = 0; i < run->node_samples.list.count; i++) {
        struct trace_node_sample row = run->node_samples.list.items[i];
        const struct series *series = graphs[row.graph];

        if (!series || row.time_ns < run->from_ns || row.time_ns > run->until_ns)
            continue;

        size_t at = MIN_OF(series_find(series, row.time_ns), series->points.count - 1);
        row.time_ns = series->points.items[at].ordinal;
        row.graph = name_key(adding, (uint32_t)row.graph);
        row.kernel = name_key(adding, (uint32_t)row.kernel);
        if (row.kernel != TRACE_NO_ID)
            node_samples_add_row(&adding->digest->node_samples, &row);
    }
    free(graphs);
}

static void add_totals(struct digest *digest, const struct run *run)
{
    struct compared_run *totals = &digest->totals;

    digest->records_transfers |= run_fact(run, TRACE_WHOLE_RUN, FACT_KWATCH) != NULL;
    totals->start_up =
        totals->processes ? start_up_longest(totals->start_up, start_up_of(run)) : start_up_of(run);
    totals->processes++;
    totals->length_ns = greater(totals->length_ns, length_of(run));
    for (enum trace_timer timer = 0; timer < TRACE_TIMER_COUNT; timer++) {
        totals->launches += run->launches[TRACE_KERNEL][timer];
        totals->untimed += timer >= TRACE_UNTIMED_BUDGET ? run->launches[TRACE_KERNEL][timer] : 0;
    }
    for (size_t i = 0; i < run->losses.count; i++) {
        totals->lost += MAX_OF(run->losses.items[i].launches, 0);
        digest->damaged |= run->losses.items[i].reason == TRACE_LOSS_DAMAGE;
    }
}

bool digest_add(struct digest *digest, const struct run *run, int64_t device, struct error *error)
{
    struct adding adding = {
        .digest = digest,
        .run = run,
        .names = xcalloc(trace_catalog_string_count(run->catalog), sizeof *adding.names),
        .destinations = xcalloc(run->tallies.count, sizeof *adding.destinations),
    };
    uint32_t toolkit = 0;
    bool fits = true;

    for (uint32_t id = 0; fits && id < run->tallies.count; id++) {
        int64_t launches = run->tallies.items[id].launches;
        uint32_t release = launches ? run_shape(run, id)->code.toolkit : 0;

        fits = !launches || add_shape(&adding, id);
        if (fits && launches) {
            kernel_of(&adding, id)->launches += launches;
            cell_of(&adding, id)->launches += launches;
            digest->most_launches = MAX_OF(digest->most_launches, kernel_of(&adding, id)->launches);
        }
        if (release && release != toolkit)
            environment_add_toolkit(&digest->environment, toolkit = release);
    }
    if (fits) {
        add_devices(&adding, device);
        add_stacks(&adding);
        add_node_samples(&adding, device);
        add_totals(digest, run);
        failures_merge(&digest->failures, &run->failures);
    }
    free(adding.names);
    free(adding.destinations);
    return fits || error_set(error, "too many different kernels and shapes to compare");
}

void digest_end_run(struct digest *digest)
{
    digest->runs++;
    for (size_t k = 0; k < digest->kernels.count; k++)
        for (size_t c = 0; c < digest->kernels.items[k].cells.count; c++)
            scatter_end_run(&digest->kernels.items[k].cells.items[c].scatter);
}

void digest_finish(struct digest *digest)
{
    for (size_t k = 0; k < digest->kernels.count; k++)
        for (size_t c = 0; c < digest->kernels.items[k].cells.count; c++) {
            struct cell *cell = &digest->kernels.items[k].cells.items[c];
            size_t count = cell->samples.list.count;

            samples_sort(&cell->samples);
            cell->extent = count ? (uint64_t)cell->samples.list.items[count - 1].ordinal + 1 : 0;
        }
}

void digest_free(struct digest *digest)
{
    for (size_t k = 0; k < digest->kernels.count; k++) {
        struct digest_kernel *kernel = &digest->kernels.items[k];

        for (size_t c = 0; c < kernel->cells.count; c++) {
            free(kernel->cells.items[c].samples.list.items);
            free(kernel->cells.items[c].stack);
        }
        free(kernel->cells.items);
        free(kernel->name);
    }
    free(digest->kernels.items);
    free(digest->places.items);
    free(digest->node_samples.list.items);
    environment_free(&digest->environment);
    host_profile_free(&digest->host);
    failures_free(&digest->failures);
    *digest = (struct digest){0};
}

const struct digest_kernel *digest_kernel(const struct digest *digest, uint32_t key)
{
    uint32_t place = place_of(digest, key);

    return place ? &digest->kernels.items[place - 1] : NULL;
}

const struct cell *digest_cell(const struct digest *digest, const struct digest_kernel *kernel,
                               uint32_t key)
{
    uint32_t place = place_of(digest, key);

    return place ? &kernel->cells.items[place - 1] : NULL;
}

char *digest_call_site(const struct digest *digest, const struct offender *offender)
{
    const struct digest_kernel *kernel = digest_kernel(digest, offender->name);
    const struct cell *best = NULL;

    for (size_t i = 0; kernel && i < kernel->cells.count; i++) {
        const struct cell *cell = &kernel->cells.items[i];

        if (cell->stack_flags & offender->flags &&
            (!best || cell->key == offender->shape ||
             (best->key != offender->shape && cell->total_ns > best->total_ns)))
            best = cell;
    }
    return best ? own_frame_describe(best->stack->frames, best->stack->depth, kernel->name) : NULL;
}
