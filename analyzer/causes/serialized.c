/* Work that ran side by side runs in turn. */
#include "analyzer/base/units.h"
#include "analyzer/causes/host_activity.h"

#include <stdlib.h>

static void blame_legacy_stream(struct inquiry *inquiry, const struct move *move)
{
    char *name = neighbour_name(inquiry->contrast, move->offender.shape);

    argue(inquiry,
          "%s runs on the legacy default stream, which waits for the other streams and holds them "
          "up.",
          name);
    free(name);
    inquiry->result.offender = move->offender;
    inquiry->result.site_label = "Put on that stream at";
    propose(inquiry, DECISIVE, CAUSE_SERIALIZED, DETAIL_DEFAULT_STREAM,
            "the default stream makes other work wait its turn",
            "give that call a stream of its own, or create the others with cudaStreamNonBlocking.");
}

static void blame_wait(struct inquiry *inquiry)
{
    host_activity_cite(inquiry, DETAIL_SYNC);
    propose(inquiry, DECISIVE, CAUSE_SERIALIZED, DETAIL_SYNC,
            "the host waits for the device, so work that ran side by side runs in turn",
            "take that wait out, or wait only for the stream or the event whose result is needed.");
}

void test_serialized(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct breakdown *breakdown = &contrast->breakdown;

    if (breakdown->main != FACTOR_SERIAL)
        return;
    show(inquiry, "hidden time", "Work that runs behind other work, in an iteration",
         xstrdup(format_duration(breakdown->account[USUAL].hidden_ns).text),
         xstrdup(format_duration(breakdown->account[SLOW].hidden_ns).text));
    /* A blocking copy is on that stream too, but another stream would not mend it. */
    if (host_activity_waits_more(contrast))
        blame_wait(inquiry);
    else if (breakdown->to_legacy_stream.offender.flags && contrast->catalog)
        blame_legacy_stream(inquiry, &breakdown->to_legacy_stream);
    else
        propose(inquiry, DECISIVE, CAUSE_SERIALIZED, DETAIL_NONE,
                "work that ran side by side runs in turn",
                "look for a synchronisation, a blocking copy, pageable memory or the default "
                "stream between the two.");
}
