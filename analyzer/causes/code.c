/* The kernel was built in another way. Within one run it cannot have been. */
#include "analyzer/causes/cause.h"
#include "analyzer/contrast/environment.h"

#include <inttypes.h>
#include <stdlib.h>

/* No thread can have more, so a kernel with so many spills for want of them. */
enum {
    MOST_REGISTERS = 255
};

/* Compilers and their releases seldom differ by this factor, and debug builds seldom by less. */
static const double LIKE_A_DEBUG_BUILD = 2;

/* The two builds, by side. */
struct builds {
    const struct trace_code *usual, *slow;
    bool is_opencl;
};

static bool toolkits_differ(struct builds builds)
{
    return builds.usual->toolkit && builds.slow->toolkit &&
           builds.usual->toolkit != builds.slow->toolkit;
}

static bool needs_ptx_anew(struct builds builds)
{
    return builds.slow->flags & TRACE_CODE_FROM_PTX && builds.usual->flags &&
           !(builds.usual->flags & TRACE_CODE_FROM_PTX);
}

/* The first thing to try is the difference that is known; the source comes last, as none shows. */
static const char *advice_for(const struct inquiry *inquiry, struct builds builds)
{
    const struct trace_code *usual = builds.usual, *slow = builds.slow;

    if (needs_ptx_anew(builds) ||
        (usual->architecture && slow->architecture && usual->architecture != slow->architecture))
        return "build both for the architecture of the GPU that runs them, as -arch=native does.";
    if (usual->options_hash && slow->options_hash && usual->options_hash != slow->options_hash)
        return "compare the options that the two give to clBuildProgram.";
    if (builds.is_opencl)
        return "compare the two programs' source, and the headers that they include.";
    if (!slow->flags && inquiry->contrast->ratio.value >= LIKE_A_DEBUG_BUILD)
        return "check that it is no debug build (-G), which this trace cannot tell; then compare "
               "the two builds' source and options.";
    if (toolkits_differ(builds))
        return "build one source with both toolkits, and compare `cuobjdump -sass` of this kernel.";
    return "compare the two builds' source and options, as for a double constant or type, "
           "-use_fast_math or unrolling; `cuobjdump -sass` shows what came of them.";
}

static void blame(struct inquiry *inquiry, struct builds builds, enum strength strength,
                  const char *reason)
{
    propose(inquiry, strength, CAUSE_CODE, DETAIL_NONE, reason, advice_for(inquiry, builds));
}

static bool show_hash(struct inquiry *inquiry, const char *key, const char *label, uint64_t usual,
                      uint64_t slow)
{
    return usual && slow &&
           show(inquiry, key, label, xasprintf("%016" PRIx64, usual),
                xasprintf("%016" PRIx64, slow));
}

static char *build_text(const struct trace_code *code)
{
    return xstrdup(code->flags & TRACE_CODE_DEBUG       ? "debug"
                   : code->flags & TRACE_CODE_OPTIMIZED ? "optimized"
                                                        : "not recorded");
}

static char *origin_text(const struct trace_code *code)
{
    return code->flags & TRACE_CODE_FROM_PTX ? xasprintf("PTX for sm_%u", code->ptx_target)
                                             : xstrdup("machine code");
}

/* Registers, spills and occupancy all follow from it. */
static void test_debug_build(struct inquiry *inquiry, struct builds builds)
{
    const struct trace_code *usual = builds.usual, *slow = builds.slow;
    bool is_same = usual->hash == slow->hash && usual->options_hash == slow->options_hash;

    if (!(slow->flags & TRACE_CODE_DEBUG) || usual->flags & TRACE_CODE_DEBUG || is_same)
        return;
    show(inquiry, "build", "Build", build_text(usual), build_text(slow));
    propose(inquiry, usual->flags ? DECISIVE : MEASURED, CAUSE_CODE, DETAIL_DEBUG_BUILD,
            "it is a debug build",
            builds.is_opencl ? "build it without -cl-opt-disable or -O0."
                             : "build it without -G, which turns optimization off; -lineinfo keeps "
                               "the line numbers at no cost.");
}

/* Local memory that grows along with the registers is a larger stack, and no spill. */
static void test_resources(struct inquiry *inquiry, struct builds builds)
{
    const struct trace_code *usual = builds.usual, *slow = builds.slow;

    if (slow->local_bytes > usual->local_bytes && slow->registers < usual->registers)
        propose(inquiry, DIRECT, CAUSE_CODE, DETAIL_NONE, "it spills more to local memory",
                "allow it the registers that it had: look for -maxrregcount or __launch_bounds__. "
                "-Xptxas -v shows the spills.");
    else if (slow->local_bytes > usual->local_bytes && slow->registers >= MOST_REGISTERS)
        propose(inquiry, DIRECT, CAUSE_CODE, DETAIL_NONE, "it spills more to local memory",
                "it has all the registers there are, so give a thread less to hold: smaller tiles "
                "or less unrolling. -Xptxas -v shows the spills.");
    else if (slow->local_bytes > usual->local_bytes)
        blame(inquiry, builds, DIRECT, "its device code keeps more in local memory");
    if (show_number(inquiry, "registers", "Registers a thread", "%.0f", usual->registers,
                    slow->registers))
        blame(inquiry, builds, DIRECT, "its device code differs");
    show_number(inquiry, "local memory", "Spills and stack a thread", "%.0f B", usual->local_bytes,
                slow->local_bytes);
}

void test_code(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct trace_code *usual = &contrast->side[USUAL].shape.code;
    const struct trace_code *slow = &contrast->side[SLOW].shape.code;
    struct builds builds = {usual, slow, inquiry->slow[READING_BY_OPENCL] > MOST};
    /* An OpenCL program is hashed as source or, without options, as the binary of a cache. */
    bool hashed_alike = usual->hash && slow->hash && !usual->options_hash == !slow->options_hash;

    if (contrast->extent != EXTENT_APART || !contrast_of_kernels(contrast) ||
        contrast->side[SLOW].shape.kind != TRACE_KERNEL)
        return;
    test_debug_build(inquiry, builds);
    if (usual->flags && slow->flags && (usual->flags | slow->flags) & TRACE_CODE_FROM_PTX &&
        show(inquiry, "loaded from", "Loaded from", origin_text(usual), origin_text(slow)) &&
        needs_ptx_anew(builds))
        blame(inquiry, builds, POSSIBLE, "the driver compiled it from PTX");
    if (usual->toolkit && slow->toolkit &&
        show(inquiry, "toolkit", "Toolkit", toolkit_text(usual->toolkit),
             toolkit_text(slow->toolkit)))
        blame(inquiry, builds, POSSIBLE, "another toolkit compiled it");
    if (usual->architecture && slow->architecture &&
        show_number(inquiry, "compiled for", "Compiled for", "sm_%.0f", usual->architecture,
                    slow->architecture))
        blame(inquiry, builds, POSSIBLE, "it was compiled for another architecture");
    if (usual->registers && slow->registers)
        test_resources(inquiry, builds);
    if (show_hash(inquiry, "build options", "Hash of the build options", usual->options_hash,
                  slow->options_hash))
        blame(inquiry, builds, POSSIBLE, "its build options differ");
    if (hashed_alike && show_hash(inquiry, "code", "Hash of the device code that holds it",
                                  usual->hash, slow->hash))
        blame(inquiry, builds, POSSIBLE, "the device code differs");

    if (inquiry->result.evidence.list.count)
        return;
    if (!hashed_alike)
        leave_open(inquiry, "device code (not recorded)");
    else /* The driver compiles OpenCL, so there the hash is of the source. */
        rule_out(inquiry, "a change of %s",
                 slow->registers ? "device code" : "source or build options");
}
