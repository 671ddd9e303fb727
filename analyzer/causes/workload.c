/* The program asks for more work, or cuts the same work up in another way. */
#include "analyzer/base/names.h"
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* A grid is rounded up to whole blocks, so sizes this close are the same work. */
static const double SAME_SIZE = 0.05;

/* One or two rare kernels can be logging; this many are a new request or phase. */
enum {
    LEAST_RARE_KERNELS = 3
};

/* Calls an iteration. A loop whose sizes have settled makes none, as its pool has what it needs. */
static const double LEAST_ALLOCATIONS = 0.1;

static const char SIZES_ADVICE[] =
    "check batch sizes and lengths; pad or bucket them if steady times matter.";

static const char GROWTH_ADVICE[] =
    "look for a buffer that grows with each iteration, as when torch.cat appends to a tensor; "
    "allocate it once at its full size, or gather the pieces and join them at the end.";

static const char *advice_on_sizes(const struct contrast *contrast)
{
    return contrast->kind == FINDING_DRIFT && !contrast->slow_first ? GROWTH_ADVICE : SIZES_ADVICE;
}

static void test_own_shape(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct trace_shape *usual = &contrast->side[USUAL].shape;
    const struct trace_shape *slow = &contrast->side[SLOW].shape;
    double size = inquiry->slow[READING_SIZE] / inquiry->usual[READING_SIZE];

    show(inquiry, "shape", "Launch shape", shape_text(usual), shape_text(slow));
    if (usual->shared_bytes != slow->shared_bytes)
        show_number(inquiry, "shared memory", "Shared memory a block", "%.0f B",
                    usual->shared_bytes, slow->shared_bytes);
    if (log(size) > SAME_SIZE && log(size) > MOST * log(contrast->ratio.value)) {
        add_evidence(inquiry, "The size of a launch changed by %s.",
                     format_ratio(contrast->slow_first ? 1 / size : size).text);
        propose(inquiry, MEASURED, CAUSE_WORKLOAD, DETAIL_SHAPE, "its launches are larger",
                advice_on_sizes(contrast));
        return;
    }
    if (fabs(log(size)) <= SAME_SIZE)
        argue(inquiry, "Both shapes have as many threads, so the work does not explain the time.");
    propose(inquiry, DIRECT, CAUSE_WORKLOAD, DETAIL_SHAPE, "its launch shape is a slower one",
            "use the grid and block of the faster launches.");
}

/* A kernel of a fixed shape shows a change of its work in the shape of the kernel before it. */
static bool test_shape_before(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct neighbour *usual = contrast->side[USUAL].neighbours[PRECEDED_BY];
    const struct neighbour *slow = contrast->side[SLOW].neighbours[PRECEDED_BY];

    if (!has_neighbours(contrast, PRECEDED_BY) || usual->share == 0 ||
        usual->shape == slow->shape ||
        neighbour_shape(contrast, usual->shape)->name !=
            neighbour_shape(contrast, slow->shape)->name ||
        greater(usual->shape_share, slow->shape_share) < TELLS_APART)
        return false;

    char *name = neighbour_name(contrast, slow->shape);
    char *slow_text = shape_text(neighbour_shape(contrast, slow->shape));
    char *usual_text = shape_text(neighbour_shape(contrast, usual->shape));
    argue(inquiry,
          "Its own launch shape is the same, but %s before it has %s in the slow launches, and %s "
          "in the others.",
          name, slow_text, usual_text);
    propose(inquiry, DIRECT, CAUSE_WORKLOAD, DETAIL_SHAPE, "the size of the work changed",
            advice_on_sizes(contrast));
    free(name);
    free(slow_text);
    free(usual_text);
    return true;
}

/* A kernel with a fixed grid loops over its work, whose size then shows in what the host does. */
static bool test_growth(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    double preparing_ns = contrast->breakdown.preparing_ns;
    bool allocates = contrast->allocations >= LEAST_ALLOCATIONS && !contrast->slow_first;
    /* A size would be among its arguments. */
    bool has_one_size =
        contrast->arguments.samples[SLOW] > 0 && !contrast->arguments.varied.numbers;

    if (contrast->extent == EXTENT_APART || (preparing_ns == 0 && !allocates) || has_one_size)
        return false;

    char *name =
        name_short(trace_catalog_string(contrast->catalog, contrast->side[SLOW].shape.name));
    argue(inquiry, "%s takes %s in the slow iterations and %s in the others, with the same grid.",
          name, format_duration(contrast->ns[SLOW]).text,
          format_duration(contrast->ns[USUAL]).text);
    if (preparing_ns > 0)
        argue(inquiry,
              "The host also takes %s more an iteration just before it, as allocating a larger "
              "buffer does.",
              format_duration(preparing_ns).text);
    if (allocates)
        argue(inquiry, "Calls that allocate or free memory go on: %s an iteration.",
              format_rate(contrast->allocations).text);
    propose(inquiry, allocates ? DIRECT : POSSIBLE, CAUSE_WORKLOAD, DETAIL_NONE,
            contrast->kind == FINDING_DRIFT ? "a kernel's work keeps growing"
                                            : "a kernel has more work",
            advice_on_sizes(contrast));
    free(name);
    return true;
}

void test_workload(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct breakdown *breakdown = &contrast->breakdown;

    if (breakdown->main == FACTOR_AMOUNT) {
        if (breakdown->launches[SLOW] > 0)
            show_number(inquiry, "launches", "Launches in an iteration", "%.5g",
                        breakdown->launches[USUAL], breakdown->launches[SLOW]);
        propose(inquiry, DECISIVE, CAUSE_WORKLOAD, DETAIL_NONE, "the program launches more work",
                "see what the added launches are for, and whether each iteration needs them.");
    } else if (breakdown->main == FACTOR_SHAPE) {
        test_own_shape(inquiry);
    } else if (!contrast_of_kernels(contrast) || test_growth(inquiry)) {
        return;
    } else if (contrast->rare_kernels >= LEAST_RARE_KERNELS) {
        argue(inquiry,
              "At that moment %zu kernels ran that seldom do, as when a request or a phase begins.",
              contrast->rare_kernels);
        propose(inquiry, DIRECT, CAUSE_WORKLOAD, DETAIL_NONE, "the program went on to other work",
                SIZES_ADVICE);
    } else if (isnan(inquiry->slow[READING_SIZE])) {
        leave_open(inquiry, "the launch shape (not recorded)");
    } else if (!test_shape_before(inquiry)) {
        rule_out(inquiry, "a change of launch shape");
    }
}
