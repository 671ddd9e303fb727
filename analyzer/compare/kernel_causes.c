/* Causes that lie in the kernel itself: its launch shape, its code and its occupancy. */
#include "analyzer/base/units.h"
#include "analyzer/compare/environment.h"
#include "analyzer/compare/trial.h"

#include <inttypes.h>
#include <math.h>

#define SAME_SIZE 0.05      /* a grid is rounded up to whole blocks */
#define SAME_OCCUPANCY 0.05 /* less than one warp in twenty */

static bool show_hash(struct trial *trial, const char *key, const char *label, uint64_t before,
                      uint64_t after)
{
    return before && after &&
           trial_show(trial, key, label, xasprintf("%016" PRIx64, before),
                      xasprintf("%016" PRIx64, after));
}

void try_shape(struct trial *trial)
{
    const struct trace_shape *before = &trial->before->shape, *after = &trial->after->shape;
    double size = trial_quotient(trial, READING_SIZE);

    if (isnan(size))
        return;
    if (!trial->inquiry->reshaped) {
        sentences_add(&trial->result.ruled_out, "a change of launch shape");
        return;
    }
    trial_show(trial, "shape", "Launch shape", shape_text(before), shape_text(after));
    if (before->shared_bytes != after->shared_bytes)
        trial_show_number(trial, "shared memory", "Shared memory a block", "%.0f B",
                          before->shared_bytes, after->shared_bytes);

    /* More threads are more work only if they account for a good part of the time. */
    double part = log(size) / log(trial->inquiry->ratio.value);
    if (fabs(log(size)) > SAME_SIZE && part > 0.5) {
        sentences_add(&trial->result.evidence, "The size of a launch changed by %s.",
                      format_ratio(size).text);
        trial_propose(trial, MECHANISM, CAUSE_WORKLOAD,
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

void try_occupancy(struct trial *trial)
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
    trial_show(trial, "occupancy", "Occupancy", occupancy_text(&before), occupancy_text(&after));

    bool matters = trial->direction > 0 ? fills_the_gpu(trial->after, &after)
                                        : fills_the_gpu(trial->before, &before);
    if (trial->direction * log(before.share / after.share) < SAME_OCCUPANCY || !matters) {
        sentences_add(&trial->result.ruled_out, "occupancy");
        return;
    }
    trial_propose(
        trial, MECHANISM, CAUSE_OCCUPANCY,
        trial->direction > 0 ? lowered[after.limit] : "the occupancy is higher",
        after.limit == OCCUPANCY_REGISTERS
            ? "cap its registers with __launch_bounds__ or -maxrregcount, and compare again"
            : "go back to the earlier block size and amount of shared memory");
}

void try_code(struct trial *trial)
{
    static const char *const advice = "compare the two builds' device code and compiler options";
    const struct trace_code *before = &trial->before->shape.code;
    const struct trace_code *after = &trial->after->shape.code;
    size_t known = trial->result.evidence.list.count;

    if (before->toolkit && after->toolkit &&
        trial_show(trial, "toolkit", "Toolkit", toolkit_text(before->toolkit),
                   toolkit_text(after->toolkit)))
        trial_propose(trial, POSSIBLE, CAUSE_CODE, "another toolkit compiled it", advice);
    if (before->architecture && after->architecture &&
        trial_show_number(trial, "compiled for", "Compiled for", "sm_%.0f", before->architecture,
                          after->architecture))
        trial_propose(trial, POSSIBLE, CAUSE_CODE, "it was compiled for another architecture",
                      advice);
    if (before->registers && after->registers) {
        bool spills = trial->direction * ((double)after->local_bytes - before->local_bytes) > 0;

        if (spills)
            trial_propose(
                trial, DIRECT, CAUSE_CODE,
                trial->direction > 0 ? "it spills more to local memory"
                                     : "it spills less to local memory",
                "build it with -Xptxas -v to see the spills, and allow it more registers");
        if (trial_show_number(trial, "registers", "Registers a thread", "%.0f", before->registers,
                              after->registers))
            trial_propose(trial, DIRECT, CAUSE_CODE, "its device code changed", advice);
        trial_show_number(trial, "local memory", "Spills and stack a thread", "%.0f B",
                          before->local_bytes, after->local_bytes);
    }
    if (show_hash(trial, "build options", "Hash of the build options", before->options_hash,
                  after->options_hash))
        trial_propose(trial, POSSIBLE, CAUSE_CODE, "its build options changed", advice);
    /* An OpenCL program is hashed as source or, without options, as the binary of a cache. */
    bool hashed_alike =
        before->hash && after->hash && !before->options_hash == !after->options_hash;
    if (hashed_alike && show_hash(trial, "code", "Hash of the device code that holds it",
                                  before->hash, after->hash))
        trial_propose(trial, POSSIBLE, CAUSE_CODE, "the device code changed", advice);

    /* The driver compiles OpenCL, so there the hash is of the source. */
    if (trial->result.evidence.list.count > known)
        return;
    if (!hashed_alike)
        sentences_add(&trial->result.unknown, "device code");
    else
        sentences_add(&trial->result.ruled_out, "a change of %s",
                      after->registers ? "device code" : "source or build options");
}
