/* Fewer of the kernel's warps fit on a multiprocessor. */
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"

#include <math.h>
#include <string.h>

/* Less than one warp in twenty. */
static const double SAME_OCCUPANCY = 0.05;

/* A kernel with half of the warps takes at most about twice as long. That must be this share of the
 * slowdown, or something else made the code slow and the occupancy low. */
static const double LEAST_EXPLAINED = 0.5;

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

static const char *advice_for(const struct conditions side[2], enum occupancy_limit limit)
{
    const struct trace_shape *usual = &side[USUAL].shape, *slow = &side[SLOW].shape;

    if (limit == OCCUPANCY_REGISTERS && slow->code.registers > usual->code.registers)
        return slow->code.local_bytes > usual->code.local_bytes
                   ? "see what in the new code or its options needs more registers and local "
                     "memory; capping the registers would only make it spill more."
                   : "cap its registers with __launch_bounds__ or -maxrregcount, and compare "
                     "again; if it then spills, see what in the new code needs them.";
    if (limit == OCCUPANCY_SHARED && slow->shared_bytes > usual->shared_bytes)
        return "give a block no more shared memory than the faster launches have.";
    if (memcmp(usual->block, slow->block, sizeof slow->block) != 0)
        return "use the block size of the faster launches.";
    return "compare what else limits its blocks: the shared memory carve-out, the cluster size, or "
           "the GPU's own limits.";
}

void test_occupancy(struct inquiry *inquiry)
{
    static const char *const reasons[] = {
        [OCCUPANCY_THREADS] = "the block size lowered the occupancy",
        [OCCUPANCY_BLOCKS] = "smaller blocks lowered the occupancy",
        [OCCUPANCY_REGISTERS] = "registers lowered the occupancy",
        [OCCUPANCY_SHARED] = "shared memory lowered the occupancy",
        [OCCUPANCY_OTHER] = "the occupancy is lower",
    };
    const struct contrast *contrast = inquiry->contrast;
    const struct conditions *side = contrast->side;
    struct occupancy usual, slow;

    if (!contrast_of_kernels(contrast) ||
        (contrast->extent != EXTENT_APART && contrast->breakdown.main != FACTOR_SHAPE) ||
        !occupancy_compute(&side[USUAL].shape, &side[USUAL].sm, &usual) ||
        !occupancy_compute(&side[SLOW].shape, &side[SLOW].sm, &slow))
        return;
    show(inquiry, "occupancy", "Occupancy", occupancy_text(&usual), occupancy_text(&slow));
    if (log(usual.share / slow.share) < SAME_OCCUPANCY || !fills_the_gpu(&side[SLOW], &slow))
        rule_out(inquiry, "occupancy");
    else if (log(usual.share / slow.share) < LEAST_EXPLAINED * log(contrast->ratio.low))
        leave_open(inquiry, "occupancy (it explains %s at most)",
                   format_ratio(usual.share / slow.share).text);
    else
        propose(inquiry, MEASURED, CAUSE_OCCUPANCY, DETAIL_NONE, reasons[slow.limit],
                advice_for(side, slow.limit));
}
