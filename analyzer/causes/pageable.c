/* Copies that used pinned host memory use pageable memory. The driver takes each through a buffer
 * of its own, which is slower, holds the caller, and keeps it from running beside other work. */
#include "analyzer/base/units.h"
#include "analyzer/causes/host_activity.h"

/* Whether those copies account for what the iteration lost, by their time or by their waits. */
static bool explains_loss(const struct contrast *contrast)
{
    const struct breakdown *breakdown = &contrast->breakdown;
    bool is_enough = breakdown->to_pageable.ns >= MOST * breakdown->ns[breakdown->main];

    if (!breakdown->to_pageable.offender.flags)
        return false;
    if (breakdown->main == FACTOR_TRANSFER)
        return is_enough;
    if (breakdown->main == FACTOR_SERIAL)
        return is_enough || host_activity_waits_more(contrast);

    enum detail activity = host_activity_find(contrast);
    return factor_metric(breakdown->main) != METRIC_DURATION &&
           (activity == DETAIL_SYNC || (activity == DETAIL_NONE && is_enough));
}

void test_pageable(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct move *move = &contrast->breakdown.to_pageable;

    if (explains_loss(contrast)) {
        argue(inquiry, "Copies in an iteration with pageable memory in place of pinned: %s.",
              format_rate(move->launches).text);
        inquiry->result.offender = move->offender;
    } else if (contrast_of_kernels(contrast) && inquiry->usual[READING_PINNED] > MOST &&
               contrast_growth(contrast, READING_PAGEABLE) >= TELLS_APART) {
        argue(inquiry, "The slow copies have pageable host memory, and the others pinned.");
        inquiry->result.offender = (struct offender){TRACE_LANE_PAGEABLE, TRACE_NO_ID, TRACE_NO_ID};
    } else {
        return;
    }
    inquiry->result.site_label = "Copied at";
    propose(inquiry, DECISIVE, CAUSE_TRANSFER, DETAIL_PAGEABLE, "copies use pageable host memory",
            "use pinned memory for that buffer: cudaMallocHost or cudaHostRegister; in PyTorch, "
            "pin_memory() or a DataLoader with pin_memory=True.");
}
