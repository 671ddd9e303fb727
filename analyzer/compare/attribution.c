#include "analyzer/compare/attribution.h"

#include "analyzer/base/units.h"
#include "analyzer/compare/environment.h"
#include "analyzer/series/stats.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SAME_CLOCK 0.015    /* one or two of NVML's 15 MHz steps */
#define SAME_SIZE 0.05      /* a grid is rounded up to whole blocks */
#define SAME_OCCUPANCY 0.05 /* less than one warp in twenty */
#define MORE_OFTEN 0.1      /* of the launches or the samples */

/* A kernel shorter than this ends within its time slice: a neighbour lengthens only its wait. */
#define TIME_SLICE_NS 500000.0

#define MOST_SETTINGS_NAMED 6

/* Of several causes with evidence, the first of these is named. */
enum strength {
    NO_EVIDENCE,
    COINCIDES,  /* something in the environment differs */
    POSSIBLE,   /* something differs that may not concern this kernel, as its module's hash */
    INTERFERES, /* other work ran at the same time */
    DIRECT,     /* the kernel itself differs */
    MECHANISM,  /* and in a way that is known to move its time in this direction */
    OVERRIDING, /* all else follows from it */
};

struct trial {
    const struct inquiry *inquiry;
    const struct conditions *before, *after;
    double direction; /* 1 if AFTER is the worse, else -1 */
    enum strength strength;
    struct attribution result;
};

static void propose(struct trial *trial, enum strength strength, enum cause cause,
                    const char *reason, const char *advice)
{
    if (strength <= trial->strength)
        return;
    trial->strength = strength;
    trial->result.cause = cause;
    trial->result.reason = reason;
    trial->result.advice = advice;
}

/* Lists an attribute, and quotes it as evidence if it differs. Takes over the values. */
static bool show(struct trial *trial, const char *key, const char *label, char *before, char *after)
{
    bool differs = strcmp(before, after) != 0;

    if (differs)
        sentences_add(&trial->result.evidence, "%s: %s -> %s.", label, before, after);
    differences_add(&trial->result.attributes, key, before, after);
    return differs;
}

static bool show_number(struct trial *trial, const char *key, const char *label, const char *format,
                        double before, double after)
{
    return show(trial, key, label, xasprintf(format, before), xasprintf(format, after));
}

static bool show_hash(struct trial *trial, const char *key, const char *label, uint64_t before,
                      uint64_t after)
{
    return before && after &&
           show(trial, key, label, xasprintf("%016" PRIx64, before),
                xasprintf("%016" PRIx64, after));
}

static double growth(const struct trial *trial, enum reading reading)
{
    return conditions_growth(trial->inquiry->conditions, reading);
}

static double quotient(const struct trial *trial, enum reading reading)
{
    return trial->after->reading[reading] / trial->before->reading[reading];
}

static void try_shape(struct trial *trial)
{
    const struct trace_shape *before = &trial->before->shape, *after = &trial->after->shape;
    double size = quotient(trial, READING_SIZE);

    if (isnan(size))
        return;
    if (!trial->inquiry->reshaped) {
        sentences_add(&trial->result.ruled_out, "a change of launch shape");
        return;
    }
    show(trial, "shape", "Launch shape", shape_text(before), shape_text(after));
    if (before->shared_bytes != after->shared_bytes)
        show_number(trial, "shared memory", "Shared memory a block", "%.0f B", before->shared_bytes,
                    after->shared_bytes);

    /* More threads are more work only if they account for a good part of the time. */
    double part = log(size) / log(trial->inquiry->ratio.value);
    if (fabs(log(size)) > SAME_SIZE && part > 0.5) {
        sentences_add(&trial->result.evidence, "The size of a launch changed by %s.",
                      format_ratio(size).text);
        propose(trial, MECHANISM, CAUSE_WORKLOAD,
                size > 1 ? "its launches are larger" : "its launches are smaller",
                "compare runs of the same problem size");
    }
}

static char *occupancy_text(const struct occupancy *occupancy)
{
    return xasprintf("%.0f%% (%u block%s an SM, limited by %s)", 100 * occupancy->share,
                     occupancy->blocks, plural(occupancy->blocks),
                     occupancy_limit_name(occupancy->limit));
}

/* Occupancy holds a kernel back only if it has more blocks than the GPU runs at once. */
static bool fills_the_gpu(const struct conditions *conditions, const struct occupancy *occupancy)
{
    const uint32_t *grid = conditions->shape.grid;

    return (double)grid[0] * grid[1] * grid[2] > (double)occupancy->blocks * conditions->sm_count;
}

static void try_occupancy(struct trial *trial)
{
    static const char *const lowered[] = {
        [OCCUPANCY_THREADS] = "the block size lowered the occupancy",
        [OCCUPANCY_BLOCKS] = "smaller blocks lowered the occupancy",
        [OCCUPANCY_REGISTERS] = "registers lowered the occupancy",
        [OCCUPANCY_SHARED] = "shared memory lowered the occupancy",
        [OCCUPANCY_OTHER] = "the occupancy is lower",
    };
    struct occupancy before, after;

    if (!occupancy_compute(&trial->before->shape, &trial->before->sm, &before) ||
        !occupancy_compute(&trial->after->shape, &trial->after->sm, &after))
        return;
    show(trial, "occupancy", "Occupancy", occupancy_text(&before), occupancy_text(&after));

    bool matters = trial->direction > 0 ? fills_the_gpu(trial->after, &after)
                                        : fills_the_gpu(trial->before, &before);
    if (trial->direction * log(before.share / after.share) < SAME_OCCUPANCY || !matters) {
        sentences_add(&trial->result.ruled_out, "occupancy");
        return;
    }
    propose(trial, MECHANISM, CAUSE_OCCUPANCY,
            trial->direction > 0 ? lowered[after.limit] : "the occupancy is higher",
            after.limit == OCCUPANCY_REGISTERS
                ? "cap its registers with __launch_bounds__ or -maxrregcount, and compare again"
                : "go back to the earlier block size and amount of shared memory");
}

static void try_code(struct trial *trial)
{
    static const char *const advice = "compare the two builds' device code and compiler options";
    const struct trace_code *before = &trial->before->shape.code;
    const struct trace_code *after = &trial->after->shape.code;
    size_t known = trial->result.evidence.list.count;

    if (before->toolkit && after->toolkit &&
        show(trial, "toolkit", "Toolkit", toolkit_text(before->toolkit),
             toolkit_text(after->toolkit)))
        propose(trial, POSSIBLE, CAUSE_CODE, "another toolkit compiled it", advice);
    if (before->architecture && after->architecture &&
        show_number(trial, "compiled for", "Compiled for", "sm_%.0f", before->architecture,
                    after->architecture))
        propose(trial, POSSIBLE, CAUSE_CODE, "it was compiled for another architecture", advice);
    if (before->registers && after->registers) {
        bool spills = trial->direction * ((double)after->local_bytes - before->local_bytes) > 0;

        if (spills)
            propose(trial, DIRECT, CAUSE_CODE,
                    trial->direction > 0 ? "it spills more to local memory"
                                         : "it spills less to local memory",
                    "build it with -Xptxas -v to see the spills, and allow it more registers");
        if (show_number(trial, "registers", "Registers a thread", "%.0f", before->registers,
                        after->registers))
            propose(trial, DIRECT, CAUSE_CODE, "its device code changed", advice);
        show_number(trial, "local memory", "Spills and stack a thread", "%.0f B",
                    before->local_bytes, after->local_bytes);
    }
    if (show_hash(trial, "build options", "Hash of the build options", before->options_hash,
                  after->options_hash))
        propose(trial, POSSIBLE, CAUSE_CODE, "its build options changed", advice);
    /* An OpenCL program is hashed as source or, without options, as the binary of a cache. */
    bool hashed_alike =
        before->hash && after->hash && !before->options_hash == !after->options_hash;
    if (hashed_alike && show_hash(trial, "code", "Hash of the device code that holds it",
                                  before->hash, after->hash))
        propose(trial, POSSIBLE, CAUSE_CODE, "the device code changed", advice);

    /* The driver compiles OpenCL, so there the hash is of the source. */
    if (trial->result.evidence.list.count > known)
        return;
    if (!hashed_alike)
        sentences_add(&trial->result.unknown, "device code");
    else
        sentences_add(&trial->result.ruled_out, "a change of %s",
                      after->registers ? "device code" : "source or build options");
}

static void try_other_process(struct trial *trial)
{
    double more = growth(trial, READING_PROCESSES);
    double fewest =
        lesser(trial->before->reading[READING_PROCESSES], trial->after->reading[READING_PROCESSES]);
    bool stretches =
        trial->inquiry->question == WHY_WAIT || trial->inquiry->level_ns > TIME_SLICE_NS;

    if (isnan(more)) {
        sentences_add(&trial->result.unknown, "other processes");
    } else if (trial->direction * more < MORE_OFTEN * fewest) {
        sentences_add(&trial->result.ruled_out, "another process");
    } else {
        show_number(trial, "processes", "Processes on the GPU, on average", "%.1f",
                    trial->before->reading[READING_PROCESSES],
                    trial->after->reading[READING_PROCESSES]);
        if (stretches)
            propose(trial, INTERFERES, CAUSE_OTHER_PROCESS,
                    more > 0 ? "another process shared the GPU" : "fewer processes shared the GPU",
                    "list the GPU's processes with `nvidia-smi`, and run alone");
    }
}

static bool overlaps_more(struct trial *trial, enum reading reading, const char *key,
                          const char *label)
{
    return trial->direction * growth(trial, reading) >= MORE_OFTEN &&
           show_number(trial, key, label, "%.0f%%", 100 * trial->before->reading[reading],
                       100 * trial->after->reading[reading]);
}

static void try_overlap(struct trial *trial)
{
    bool copies = overlaps_more(trial, READING_BESIDE_COPY, "beside a transfer",
                                "Launches that overlapped a transfer");
    bool kernels = overlaps_more(trial, READING_BESIDE_KERNEL, "beside a kernel",
                                 "Launches that overlapped another kernel");

    if (copies || kernels)
        propose(trial, INTERFERES, CAUSE_OVERLAP,
                trial->direction < 0 ? "it overlaps other work less"
                : copies             ? "it overlaps transfers"
                                     : "it overlaps other kernels",
                "run it without the other stream's work, and compare the whole run's time");
    else if (isnan(growth(trial, READING_BESIDE_KERNEL)))
        sentences_add(&trial->result.unknown, "overlapping work");
    else
        sentences_add(&trial->result.ruled_out, "overlapping work");
}

static void try_environment(struct trial *trial)
{
    const struct differences *environment = trial->inquiry->environment;
    size_t named = 0;

    for (size_t i = 0; i < environment->list.count && named < MOST_SETTINGS_NAMED; i++) {
        const struct difference *setting = &environment->list.items[i];

        if (strcmp(setting->key, ENVIRONMENT_TOOLKIT) == 0)
            continue; /* it concerns only the kernels that it compiled, which say so themselves */
        named++;
        sentences_add(&trial->result.evidence, "The %s differs: %s -> %s.", setting->key,
                      setting->value[BEFORE], setting->value[AFTER]);
        if (strcmp(setting->key, ENVIRONMENT_DEVICE) == 0 && trial->inquiry->question != WHY_GAP)
            propose(trial, OVERRIDING, CAUSE_ENVIRONMENT, "it ran on another kind of device",
                    "run `kwatch repro steady` on both, to compare the devices themselves");
        propose(trial, COINCIDES, CAUSE_ENVIRONMENT, "the environment differs",
                "make what differs the same, one thing at a time");
    }
}

static void blame_clocks(struct trial *trial)
{
    const struct conditions *slower = trial->direction > 0 ? trial->after : trial->before;
    bool lower = trial->direction > 0;

    trial->strength = NO_EVIDENCE;
    if (slower->reading[READING_TOO_HOT] >= MORE_OFTEN)
        propose(trial, OVERRIDING, CAUSE_THERMAL,
                lower ? "heat lowered the clock" : "heat lowered the clock less",
                "check the cooling, and the temperatures in `nvidia-smi -q -d TEMPERATURE`");
    else if (slower->reading[READING_POWER_CAPPED] >= MORE_OFTEN)
        propose(trial, OVERRIDING, CAUSE_POWER_CAP,
                lower ? "the power cap lowered the clock" : "the power cap lowered the clock less",
                "check the limit with `nvidia-smi -q -d POWER`; compare runs at one clock");
    else
        propose(trial, OVERRIDING, CAUSE_CLOCKS,
                lower ? "the clocks are lower" : "the clocks are higher",
                "check the power mode and the clock settings; compare runs at one clock");
}

/* The factor by which a clock can slow a kernel that depends on it alone. */
static double clock_factor(struct trial *trial, enum reading clock, const char *name)
{
    double factor = 1 / quotient(trial, clock);

    if (!isfinite(factor) || fabs(log(factor)) < SAME_CLOCK)
        return 1;
    show_number(trial, clock == READING_SM_MHZ ? "SM clock" : "memory clock", name, "%.0f MHz",
                trial->before->reading[clock], trial->after->reading[clock]);
    return factor;
}

/* A kernel follows the SM clock, the memory clock or a mixture, so clocks explain any ratio
 * between the two factors. This comes last: it overrides other causes if it is the larger part. */
static void try_clocks(struct trial *trial)
{
    const struct interval *ratio = &trial->inquiry->ratio;

    if (isnan(growth(trial, READING_SM_MHZ))) {
        sentences_add(&trial->result.unknown, "clocks");
        return;
    }

    double sm = clock_factor(trial, READING_SM_MHZ, "SM clock");
    double memory = clock_factor(trial, READING_MEM_MHZ, "Memory clock");
    double clocks = clamped(ratio->value, lesser(sm, memory), greater(sm, memory));
    bool all = ratio->low <= clocks && clocks <= ratio->high;

    trial->result.clock_ratio = clocks;
    if (trial->direction * log(clocks) < SAME_CLOCK)
        sentences_add(&trial->result.ruled_out, "clocks");
    if (clocks == 1)
        return;
    if (all && fabs(log(ratio->value / clocks)) < SAME_CLOCK)
        sentences_add(&trial->result.evidence, "Clocks can explain all of the %.2fx.",
                      ratio->value);
    else
        sentences_add(&trial->result.evidence,
                      "Of the %.2fx, clocks explain %.2fx; the other %.2fx is %s.", ratio->value,
                      clocks, ratio->value / clocks, all ? "within the noise" : "not the clocks");
    if (log(clocks) / log(ratio->value) > 0.5 && (all || trial->strength < OVERRIDING))
        blame_clocks(trial);
    if (trial->result.cause == CAUSE_THERMAL && !isnan(growth(trial, READING_TEMP_C)))
        show_number(trial, "temperature", "Temperature", "%.0f C",
                    trial->before->reading[READING_TEMP_C], trial->after->reading[READING_TEMP_C]);
}

static void try_host(struct trial *trial)
{
    bool starved =
        trial->direction * growth(trial, READING_RUN_QUEUE) >= MORE_OFTEN &&
        (trial->inquiry->question != WHY_LEVEL || trial->inquiry->level_ns > TIME_SLICE_NS);

    if (starved)
        show_number(trial, "run queue", "Time in which the launching thread had no core", "%.0f%%",
                    100 * trial->before->reading[READING_RUN_QUEUE],
                    100 * trial->after->reading[READING_RUN_QUEUE]);
    if (starved)
        propose(trial, INTERFERES, CAUSE_HOST,
                trial->direction > 0 ? "the host was short of cores"
                                     : "the host had cores to spare",
                "see what else ran on the host, and give the job cores of its own");
    else if (trial->inquiry->question == WHY_GAP)
        propose(trial, DIRECT, CAUSE_HOST,
                trial->direction > 0 ? "the host launches later" : "the host launches sooner",
                "profile the host code that runs before this launch");
}

struct attribution attribute(const struct inquiry *inquiry)
{
    enum question question = inquiry->question;
    struct trial trial = {
        .inquiry = inquiry,
        .before = &inquiry->conditions[BEFORE],
        .after = &inquiry->conditions[AFTER],
        .direction = inquiry->ratio.value > 1 ? 1 : -1,
        .result = {.reason = "no cause was found",
                   .advice = "check whether its input differs, which no trace holds",
                   .clock_ratio = NAN},
    };
    bool on_cpu = trial.after->reading[READING_ON_CPU] > 0;

    if (question == WHY_REPLACED)
        propose(&trial, OVERRIDING, CAUSE_KERNEL_CHOICE, "another kernel was chosen",
                "pin the library's version or its choice of algorithm");
    if (question == WHY_LEVEL || question == WHY_SPREAD) {
        try_shape(&trial);
        try_code(&trial);
        try_occupancy(&trial);
        try_overlap(&trial);
    }
    if (inquiry->reshaped)
        propose(&trial, DIRECT, CAUSE_WORKLOAD, "its launch shape changed",
                "go back to the earlier grid and block");
    if (question != WHY_GAP && !on_cpu)
        try_other_process(&trial);
    if (question == WHY_GAP || question == WHY_WAIT || on_cpu)
        try_host(&trial);
    try_environment(&trial);
    if (question == WHY_LEVEL || question == WHY_REPLACED)
        try_clocks(&trial);
    if (trial.direction < 0)
        trial.result.advice = NULL;
    return trial.result;
}
