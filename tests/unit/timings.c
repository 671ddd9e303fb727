#include "tests/unit/timings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const NOISE_NAMES[NOISE_COUNT] = {"Gaussian", "heavy-tailed", "AR(1)",
                                              "1/f",      "quantised",    "cyclic"};

enum {
    PINK_OCTAVES = 12,
    LONGEST_CYCLE = 12,
    BATCH_LAUNCHES = 4096
};

struct kernel {
    uint32_t shape;
    double duration_ns;
    double memory[PINK_OCTAVES], cycle[LONGEST_CYCLE];
    size_t period;
};

static double uniform(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return ((double)(bits >> 11) + 0.5) * 0x1p-53;
}

static double gaussian(uint64_t *state)
{
    for (;;) {
        double x = 2 * uniform(state) - 1, y = 2 * uniform(state) - 1, square = x * x + y * y;
        if (square < 1)
            return x * sqrt(-2 * log(square) / square);
    }
}

/* Of scale 1. */
static double draw_noise(enum noise noise, struct kernel *kernel, size_t pass, uint64_t *state)
{
    double value = gaussian(state), sum = 0;
    switch (noise) {
    case NOISE_HEAVY_TAILED:
        return value / sqrt((pow(gaussian(state), 2) - 2 * log(uniform(state))) / 3);
    case NOISE_AR1:
        return kernel->memory[0] = 0.9 * kernel->memory[0] + sqrt(1 - 0.9 * 0.9) * value;
    case NOISE_PINK: /* equal power in each octave */
        for (int octave = 0; octave < PINK_OCTAVES; octave++) {
            size_t every = (size_t)1 << (octave > 3 ? octave - 3 : 0);
            double kept = exp(-(double)every / (double)(1 << octave));
            if ((pass + kernel->shape * 37) % every == 0)
                kernel->memory[octave] =
                    kept * kernel->memory[octave] + sqrt(1 - kept * kept) * gaussian(state);
            sum += kernel->memory[octave];
        }
        return sum / sqrt(PINK_OCTAVES);
    default:
        return value;
    }
}

static double draw_disturbance(const struct timings *timings, size_t pass, uint64_t *state)
{
    bool begun = pass >= timings->at;
    switch (timings->disturbance) {
    case DISTURBANCE_STEP:
        return begun * timings->size;
    case DISTURBANCE_EPISODE:
        return (begun && pass < timings->at + timings->passes / 5) * timings->size;
    case DISTURBANCE_DRIFT:
        return timings->size * (double)pass / (double)timings->passes;
    case DISTURBANCE_JITTER:
        return expm1(begun * timings->size * gaussian(state));
    case DISTURBANCE_OUTLIERS:
        return (uniform(state) < 0.005 || pass == timings->at) * timings->size;
    case DISTURBANCE_MODES:
        return (uniform(state) < 0.3) * timings->size;
    case DISTURBANCE_WARMUP:
        return timings->size * exp(-4.0 * (double)pass / (double)timings->at);
    default:
        return 0;
    }
}

static int64_t draw_duration(const struct timings *timings, struct kernel *kernel, size_t pass,
                             uint64_t *state)
{
    double ns = kernel->duration_ns *
                fmax(1 + timings->deviation * draw_noise(timings->noise, kernel, pass, state), 0.1);
    if (timings->noise == NOISE_CYCLIC)
        ns *= kernel->cycle[pass % kernel->period];
    if (kernel->shape == 0)
        ns *= 1 + draw_disturbance(timings, pass, state);
    int64_t tick_ns = timings->noise == NOISE_QUANTISED
                          ? llround(2 * timings->deviation * kernel->duration_ns)
                          : 1;
    return llround(ns / (double)tick_ns) * tick_ns;
}

static struct kernel *make_kernels(const struct timings *timings, struct trace_catalog *catalog,
                                   uint64_t *state)
{
    struct kernel *kernels = xcalloc(timings->kernels, sizeof *kernels);
    for (size_t i = 0; i < timings->kernels; i++) {
        char name[32];
        int length = snprintf(name, sizeof name, "kernel_%zu", i);
        struct trace_shape shape = {.name = trace_catalog_add_string(catalog, name, length)};
        kernels[i].shape = trace_catalog_add_shape(catalog, &shape);
        kernels[i].duration_ns =
            i ? 5e3 * pow(100, uniform(state)) : 500e3 * (1 + uniform(state) / 10);
        kernels[i].period = 2 + (size_t)(uniform(state) * (LONGEST_CYCLE - 1));
        for (size_t j = 0; j < LONGEST_CYCLE; j++)
            kernels[i].cycle[j] = 1 + uniform(state) / 2;
        for (size_t j = 0; j < PINK_OCTAVES; j++)
            kernels[i].memory[j] = gaussian(state);
    }
    return kernels;
}

static bool read_timings(const struct run_source *source, struct input_sink sink,
                         struct error *error)
{
    const struct timings *timings = source->context;
    uint64_t state = timings->seed * 0xD6E8FEB86659FD93U;
    struct kernel *kernels = make_kernels(timings, source->catalog, &state);
    uint32_t lane =
        trace_catalog_add_lane(source->catalog, &(struct trace_lane){.timer = TRACE_TIMER_CUPTI});
    struct trace_launch *rows = xcalloc(BATCH_LAUNCHES, sizeof *rows);
    struct trace_batch batch = {.launches.rows = rows};
    int64_t now_ns = 0;
    bool taken = true;
    for (size_t i = 0, count = timings->kernels * timings->passes; taken && i < count; i++) {
        struct kernel *kernel = &kernels[i % timings->kernels];
        int64_t duration_ns = draw_duration(timings, kernel, i / timings->kernels, &state);
        rows[batch.launches.count++] =
            (struct trace_launch){now_ns, now_ns + 1000, duration_ns, kernel->shape, lane};
        now_ns += 1000 + duration_ns;
        if (batch.launches.count == BATCH_LAUNCHES || i + 1 == count) {
            taken = sink.take(sink.context, &batch, error);
            batch.launches.count = 0;
        }
    }
    free(rows);
    free(kernels);
    return taken;
}

struct report timings_report(const struct timings *timings)
{
    struct run_source source = {read_timings, timings, trace_catalog_new()};
    struct run run;
    struct report report;
    struct error error;
    if (!run_read(&run, source, &(struct run_options){0}, &error) ||
        !report_analyze(&report, &run, &(struct report_options){0}, &error))
        abort();
    run_free(&run);
    trace_catalog_free(source.catalog);
    return report;
}

static bool is_right(const struct timings *timings, const struct finding *finding, size_t slack)
{
    static const enum finding_kind kinds[] = {
        [DISTURBANCE_STEP] = FINDING_STEP,         [DISTURBANCE_EPISODE] = FINDING_STEP,
        [DISTURBANCE_DRIFT] = FINDING_DRIFT,       [DISTURBANCE_JITTER] = FINDING_JITTER,
        [DISTURBANCE_OUTLIERS] = FINDING_OUTLIERS, [DISTURBANCE_MODES] = FINDING_MODES,
        [DISTURBANCE_WARMUP] = FINDING_WARMUP,
    };
    if (finding->kind != kinds[timings->disturbance] ||
        strcmp(finding->kernels.items[0], "kernel_0") != 0)
        return false;
    if (finding->kind != FINDING_STEP && finding->kind != FINDING_JITTER)
        return true;
    int64_t at = (int64_t)timings->at, until = at + (int64_t)timings->passes / 5;
    bool ends = finding->until_launch != TRACE_UNKNOWN;
    return llabs(finding->at_launch - at) <= (int64_t)slack &&
           ends == (timings->disturbance == DISTURBANCE_EPISODE) &&
           (!ends || llabs(finding->until_launch - until) <= (int64_t)slack);
}

struct outcome timings_try(struct timings timings, size_t runs, size_t slack)
{
    struct outcome outcome = {.runs = runs};
    size_t at = timings.at;
    for (size_t i = 0; i < runs; i++, timings.seed++) {
        uint64_t state = ~timings.seed;
        timings.at = at ? at : (size_t)((double)timings.passes * (1 + uniform(&state)) / 3);
        struct report report = timings_report(&timings);
        outcome.alarmed += report.findings.count > 0;
        outcome.found +=
            report.findings.count == 1 && is_right(&timings, report.findings.items, slack);
        report_free(&report);
    }
    return outcome;
}
