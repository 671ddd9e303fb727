#include "analyzer/model/start_up.h"

#include "analyzer/model/stats.h"
#include "preload/trace/facts.h"

#include <math.h>
#include <stdlib.h>

static double early_calls_ns(const struct run *run, enum detail detail)
{
    const struct host_log *log = &run->host_log;
    double ns = 0;

    for (size_t i = 0; i < log->spells.count; i++) {
        const struct spell *spell = &log->spells.items[i];
        const struct activity *activity = &log->activities.items[spell->activity];

        if (activity->is_call && activity->detail == detail && spell->from_ns < run->origin_ns)
            ns += lesser(spell->busy_ns, (double)(run->origin_ns - spell->from_ns));
    }
    return ns;
}

struct start_up start_up_of(const struct run *run)
{
    double ns = (double)run->origin_ns - run_fact_number(run, TRACE_WHOLE_RUN, FACT_STARTED_NS);
    struct start_up start_up = {NAN, NAN, NAN, run_fact_number(run, TRACE_WHOLE_RUN, FACT_PTX_NS)};

    if (run_has_beginning(run) && run->series.count > 0 && ns >= 0) {
        start_up.ns = ns;
        start_up.building_ns = lesser(early_calls_ns(run, DETAIL_COMPILE), ns);
        start_up.allocating_ns = lesser(early_calls_ns(run, DETAIL_ALLOCATION), ns);
    }
    return start_up;
}

struct start_up start_up_longest(struct start_up a, struct start_up b)
{
    return (struct start_up){fmax(a.ns, b.ns), fmax(a.building_ns, b.building_ns),
                             fmax(a.allocating_ns, b.allocating_ns), fmax(a.ptx_ns, b.ptx_ns)};
}

struct built_so kernels_built_so(const struct run *run, enum trace_code_flag flag)
{
    bool *is_counted = xcalloc(trace_catalog_string_count(run->catalog), sizeof *is_counted);
    struct built_so built = {0};
    double all_ns = 0, own_ns = 0;

    for (size_t i = 0; i < run->series.count; i++) {
        const struct series *series = &run->series.items[i];
        const struct trace_shape *shape = run_shape(run, series->shape);

        all_ns += shape->kind <= TRACE_GRAPH ? series->scaled_ns : 0;
        if (shape->kind != TRACE_KERNEL || !(shape->code.flags & flag))
            continue;
        own_ns += series->scaled_ns;
        built.kernels += !is_counted[shape->name];
        is_counted[shape->name] = true;
        if (!built.lead || series->scaled_ns > built.lead->scaled_ns)
            built.lead = series;
    }
    free(is_counted);
    built.share = own_ns / greater(all_ns, 1);
    return built;
}
