#include "analyzer/findings/finding_event.h"

#include "analyzer/model/stats.h"

#include "analyzer/base/hash.h"

uint32_t finding_kernel_id(const char *name)
{
    return hash_text(name) | 1;
}

struct event finding_event(const struct finding *finding, int64_t doubt_ns)
{
    int64_t at_ns = MAX_OF(finding->at_ns, 0);
    struct event event = {
        .kind = finding->kind,
        .metric = finding->metric,
        .cause = finding->cause,
        .of_program = finding->of_program,
        .earliest_ns = at_ns - doubt_ns,
        .latest_ns = at_ns + doubt_ns,
        .middle_ns = at_ns,
        .end_ns = finding->until_ns == TRACE_UNKNOWN ? EVENT_LASTS : finding->until_ns,
        .occurrences = MAX_OF(finding->occurrences, 1),
        .before_ns = 1,
        .after_ns = finding->ratio,
        .lost_ns = (double)finding->lost_ns,
    };

    /* A report tells only roughly when a scatter set in, so its kernel alone identifies it. */
    event.from_start = !event_changes_level(&event);
    for (size_t i = 0; i < finding->kernels.count && i < EVENT_KERNELS; i++)
        event.kernels[i] = finding_kernel_id(finding->kernels.items[i]);
    return event;
}
