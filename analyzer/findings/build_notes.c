#include "analyzer/findings/build_notes.h"

#include "analyzer/base/units.h"

#include <math.h>
#include <stdlib.h>

/* A start-up is taken apart if the driver's calls take this long, and this share of it. */
static const double NOTABLE_CALLS_NS = 0.5e9, NOTABLE_SHARE = 0.1;

/* The driver takes longer than this to compile a module, and less to fetch it from its cache. */
static const double LEAST_COMPILING_NS = 20e6;

/* "flux", "flux and 8 more kernels". The caller frees it. */
static char *kernels_text(const struct run *run, struct built_so built)
{
    char *name = run_short_name(run, built.lead->shape);

    if (built.kernels == 1)
        return name;

    char *text =
        xasprintf("%s and %zu more kernel%s", name, built.kernels - 1, plural(built.kernels - 1));
    free(name);
    return text;
}

static char *debug_note(const struct run *run, struct built_so built)
{
    bool is_opencl = built.lead->timer == TRACE_TIMER_OPENCL;
    char *kernels = kernels_text(run, built);
    char *note = xasprintf("This is a debug build (%s), whose kernels often take several times as "
                           "long: %s, with %s of the kernel time. Build without it%s before you "
                           "judge their speed.",
                           is_opencl ? "-cl-opt-disable or -O0" : "-G", kernels,
                           format_share(built.share).text, is_opencl ? "" : ", or with -lineinfo,");

    free(kernels);
    return note;
}

static char *ptx_note(const struct run *run, struct built_so built, double ptx_ns)
{
    const struct trace_code *code = &run_shape(run, built.lead->shape)->code;
    char *kernels = kernels_text(run, built);
    char *cost =
        isnan(ptx_ns) ? xstrdup("")
        : ptx_ns >= LEAST_COMPILING_NS
            ? xasprintf(" That took %s.", format_duration(ptx_ns).text)
            : xasprintf(" That took only %s here, as when its cache has the result, but "
                        "takes longer on a new machine or container, and after each build.",
                        format_duration(ptx_ns).text);
    char *note = xasprintf("The driver's JIT compiles %s from PTX for sm_%u.%s To avoid it, give "
                           "the program machine code for this GPU, as `nvcc -arch=sm_%u` does.",
                           kernels, code->ptx_target, cost, code->architecture);

    free(kernels);
    free(cost);
    return note;
}

static void note_start_up(struct report *report)
{
    const struct start_up *start_up = &report->start_up;
    double calls_ns = start_up->building_ns + start_up->allocating_ns;

    if (calls_ns >= NOTABLE_CALLS_NS && calls_ns >= NOTABLE_SHARE * start_up->ns)
        sentences_add(&report->notes,
                      "Of the %s before the first launch, %s went into building or loading device "
                      "code, and %s into allocating memory.",
                      format_duration(start_up->ns).text,
                      format_duration(start_up->building_ns).text,
                      format_duration(start_up->allocating_ns).text);
}

void build_notes_add(struct report *report, const struct run *run)
{
    struct built_so debug = kernels_built_so(run, TRACE_CODE_DEBUG);
    struct built_so from_ptx = kernels_built_so(run, TRACE_CODE_FROM_PTX);

    report->start_up = start_up_of(run);
    report->debug_share =
        debug.lead || kernels_built_so(run, TRACE_CODE_OPTIMIZED).lead ? debug.share : NAN;
    if (debug.lead)
        report->build_notes[BUILD_NOTE_DEBUG] = debug_note(run, debug);
    if (from_ptx.lead)
        report->build_notes[BUILD_NOTE_PTX] = ptx_note(run, from_ptx, report->start_up.ptx_ns);
    for (enum build_note note = 0; note < BUILD_NOTE_COUNT; note++)
        if (report->build_notes[note])
            sentences_add(&report->notes, "%s", report->build_notes[note]);
    note_start_up(report);
}
