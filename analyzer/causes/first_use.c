/* Code is compiled or loaded, and caches are filled, when a kernel is first used. */
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"

#define WARM_UP "launch each kernel once before the work that is timed"

static const char *advice_for(const struct inquiry *inquiry, bool compiled)
{
    if (inquiry->slow[READING_BY_OPENCL] > MOST)
        return WARM_UP ", and keep the runtime's cache of compiled kernels.";
    if (compiled || inquiry->contrast->side[SLOW].shape.code.flags & TRACE_CODE_FROM_PTX)
        return "build it for this GPU, as -arch=native does; failing that, keep the driver's cache "
               "(CUDA_CACHE_PATH) from run to run.";
    return WARM_UP ", or set CUDA_MODULE_LOADING=EAGER to load them all at the start.";
}

static void blame(struct inquiry *inquiry, enum strength strength, bool compiled,
                  const char *reason)
{
    propose(inquiry, strength, CAUSE_FIRST_USE, DETAIL_NONE, reason, advice_for(inquiry, compiled));
}

void test_loading(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    double compiling = excess_in(inquiry, READING_COMPILING);
    double loading = excess_in(inquiry, READING_LOADING);
    double in_call = excess_in(inquiry, READING_IN_CALL);
    bool holds_host_time =
        contrast->metric != METRIC_DURATION || inquiry->slow[READING_BY_EVENTS] > MOST;
    bool compiled = compiling > loading;

    if (holds_host_time && compiling + loading >= MOST) {
        argue(inquiry, "The driver's records put %s of that time in %s.",
              format_share(compiled ? compiling : loading).text,
              compiled ? "JIT compilation" : "loading modules");
        blame(inquiry, DECISIVE, compiled,
              compiled ? "the driver compiled kernels at their first use"
                       : "the driver loaded kernels at their first use");
    } else if (contrast->at_first_use && holds_host_time && in_call >= MOST &&
               inquiry->slow[READING_FIRST] > MOST) {
        argue(inquiry, "%s of that time went by in kernels' first launch calls.",
              format_share(in_call).text);
        blame(inquiry, MEASURED, false, "a kernel's first launch call is slow");
    } else if (!contrast->at_first_use && contrast->metric == METRIC_WAIT &&
               inquiry->slow[READING_FIRST] > MOST) {
        leave_open(inquiry, "work from before the recording began, which it may have waited for");
    }
}

void test_warm_up(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;

    if (contrast->at_first_use && contrast->kind == FINDING_WARMUP && contrast_of_kernels(contrast))
        propose(inquiry, DIRECT, CAUSE_FIRST_USE, DETAIL_NONE, "first use",
                "leave the first launches out of benchmarks, or warm up before serving.");
}
