/* Writes a synthetic trace of a training run, of any length, for timing the analyzer.
 *
 *     generate OUTPUT LAUNCHES [SHAPES [SEED]]
 *
 * A step launches 100 kernels 275 times in all, copies its input and ends with a sync. More than
 * 100 shapes come from a sequence length that differs from step to step. The run is healthy but
 * for one kernel, which is 20% slower from 60% of the way on. */
#include "analyzer/base/memory.h"
#include "preload/trace/encoder.h"
#include "preload/trace/facts.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KERNELS = 100,
    STEP_LAUNCHES = 275,
    SLOWED_KERNEL = 7,
    THREAD = 4242,
    TICK_NS = 32,
    SAMPLE_PERIOD_NS = 50000000,
    FRAME_PERIOD_NS = 1000000000,
};

/* One place in the step. A kernel that serves several places has another duration in each. */
struct place {
    unsigned kernel;
    double duration_ns, host_ns;
};

struct generator {
    FILE *file;
    struct trace_catalog *catalog;
    struct trace_encoder *encoder;
    struct trace_batch batch;
    struct place places[STEP_LAUNCHES];
    uint32_t *shapes; /* by sequence length, then kernel */
    unsigned lengths;
    uint32_t copy_shape, lane;
    int64_t host_ns, device_ns, sample_ns, frame_ns;
};

static void need(bool allocated)
{
    if (!allocated)
        out_of_memory();
}

/* About 1, with a bell of the given width and a long tail to the right. */
static double noise(double width)
{
    double bell = 2 * (drand48() + drand48() + drand48() - 1.5);
    double tail = drand48() < 0.02 ? -3 * log(1 - drand48()) : 0;
    return 1 + width * (bell + tail);
}

static uint32_t string(struct generator *g, const char *text)
{
    return trace_catalog_add_string(g->catalog, text, strlen(text));
}

static void add_fact(struct generator *g, int64_t device, const char *key, const char *value)
{
    struct trace_fact fact = {device, string(g, key), string(g, value)};
    need(trace_batch_add_facts(&g->batch, &fact, 1));
}

static void make_shapes(struct generator *g)
{
    g->shapes = xcalloc(g->lengths, KERNELS * sizeof *g->shapes);
    for (unsigned kernel = 0; kernel < KERNELS; kernel++) {
        char *name = xasprintf("_ZN2at6native13layer_%02u_passILi4ENS0_15CUDAFunctor_addIfEESt5"
                               "arrayIPcLm3EEEEviT0_T1_",
                               kernel);
        struct trace_shape shape = {
            .code = {.hash = kernel / 8 + 1, .registers = 16 + kernel, .architecture = 90},
            .name = string(g, name),
            .grid = {1, 1, 1},
            .block = {128, 1, 1},
        };
        for (unsigned length = 0; length < g->lengths; length++) {
            shape.grid[0] = (g->lengths + length) * (1 + kernel);
            g->shapes[length * KERNELS + kernel] = trace_catalog_add_shape(g->catalog, &shape);
        }
        free(name);
    }
    struct trace_shape copy = {.bytes = 65536, .name = string(g, "HtoD"), .kind = TRACE_COPY};
    g->copy_shape = trace_catalog_add_shape(g->catalog, &copy);
}

/* The program is the same whatever the seed, so that two traces can be compared. */
static void make_program(struct generator *g)
{
    double typical_ns[KERNELS];
    srand48(0);
    for (unsigned kernel = 0; kernel < KERNELS; kernel++)
        typical_ns[kernel] = 1500 * pow(60, drand48() * drand48());
    typical_ns[SLOWED_KERNEL] = 150000;
    for (unsigned i = 0; i < STEP_LAUNCHES; i++) {
        unsigned kernel = i < KERNELS ? i : (unsigned)(KERNELS * drand48() * drand48());
        double duration_ns = typical_ns[kernel] * (kernel % 5 ? 1 : 1 + i % 3);
        g->places[i] = (struct place){kernel, duration_ns, 6000 * pow(8, drand48())};
    }
    struct trace_lane lane = {.stream = 7, .thread = THREAD, .timer = TRACE_TIMER_CUPTI};
    g->lane = trace_catalog_add_lane(g->catalog, &lane);
    make_shapes(g);
    add_fact(g, TRACE_WHOLE_RUN, FACT_PROGRAM, "synthetic");
    add_fact(g, 0, FACT_NAME, "synthetic GPU");
    add_fact(g, 0, FACT_MAX_SM_MHZ, "1980");
}

static void write_bytes(struct generator *g, struct trace_bytes bytes)
{
    if (!bytes.data || fwrite(bytes.data, 1, bytes.size, g->file) != bytes.size)
        err(2, "cannot write the trace");
}

static void write_frame(struct generator *g)
{
    write_bytes(g, trace_encoder_frame(g->encoder, g->catalog, &g->batch));
    trace_batch_clear(&g->batch);
    g->frame_ns = g->host_ns;
}

static void add_samples(struct generator *g)
{
    for (; g->sample_ns <= g->host_ns; g->sample_ns += SAMPLE_PERIOD_NS) {
        struct trace_gpu_sample gpu = {g->sample_ns, 0, 1980, 2619, 45, 180000 * noise(0.02), 0, 1};
        struct trace_host_sample host = {g->sample_ns, THREAD, g->sample_ns, 0, 0};
        need(trace_batch_add_gpu_samples(&g->batch, &gpu, 1));
        need(trace_batch_add_host_samples(&g->batch, &host, 1));
    }
}

static void add_launch(struct generator *g, uint32_t shape, double host_ns, double duration_ns)
{
    if (g->batch.launches.count == TRACE_MAX_FRAME_LAUNCHES ||
        g->host_ns - g->frame_ns > FRAME_PERIOD_NS)
        write_frame(g);
    g->host_ns += host_ns * noise(0.05);
    struct trace_launch launch = {
        .call_ns = g->host_ns,
        .start_ns = fmax(g->host_ns + 6000 * noise(0.04), g->device_ns + 1100 * noise(0.03)),
        .duration_ns = TICK_NS * llround(duration_ns * noise(0.01) / TICK_NS),
        .shape = shape,
        .lane = g->lane,
    };
    g->device_ns = launch.start_ns + launch.duration_ns;
    need(trace_batch_add_launches(&g->batch, &launch, 1));
}

static void add_step(struct generator *g, long first, long total)
{
    unsigned length = g->lengths * drand48();
    add_launch(g, g->copy_shape, 40000, 4000);
    for (long i = 0; i < STEP_LAUNCHES && first + i < total; i++) {
        const struct place *place = &g->places[i];
        double factor = 1 + (double)length / g->lengths;
        if (place->kernel == SLOWED_KERNEL && first + i >= total * 0.6)
            factor *= 1.2;
        add_launch(g, g->shapes[length * KERNELS + place->kernel], place->host_ns,
                   place->duration_ns * factor);
    }
    g->host_ns = g->device_ns;
    add_samples(g);
}

int main(int argc, char **argv)
{
    long launches = argc > 2 ? (long)strtod(argv[2], NULL) : 0;
    long shapes = argc > 3 ? (long)strtod(argv[3], NULL) : KERNELS;
    if (argc > 5 || launches < 1 || shapes < KERNELS)
        errx(2, "usage: generate OUTPUT LAUNCHES [SHAPES, from 100 [SEED]]");
    struct generator g = {
        .file = fopen(argv[1], "wb"),
        .catalog = trace_catalog_new(),
        .encoder = trace_encoder_new(),
        .lengths = shapes / KERNELS,
    };
    if (!g.file)
        err(2, "%s", argv[1]);
    need(g.catalog && g.encoder);
    make_program(&g);
    srand48(argc > 4 ? strtol(argv[4], NULL, 10) : 1);

    write_bytes(&g, trace_encoder_header(g.encoder));
    for (long first = 0; first < launches; first += STEP_LAUNCHES)
        add_step(&g, first, launches);
    write_frame(&g);
    if (fclose(g.file))
        err(2, "%s", argv[1]);

    free(g.shapes);
    trace_batch_free(&g.batch);
    trace_encoder_free(g.encoder);
    trace_catalog_free(g.catalog);
    return 0;
}
