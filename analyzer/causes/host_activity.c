#include "analyzer/causes/host_activity.h"

#include "analyzer/base/units.h"
#include "analyzer/model/stats.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

/* Of the loss. A stall also empties the queue and cools caches, so less than half is enough. */
static const double LEAST_EXPLAINED = 0.4;

/* Of the loss: other activities are quoted from here on. */
static const double LEAST_QUOTED = 0.1;

/* Of a detail's growth: with less, its lead is only one of many lines. */
static const double LEAST_OF_LEAD = 0.25;

/* The host waits more often if it does so many times as often, and at least once more in so many
 * iterations. */
static const double MORE_WAITS = 1.3, LEAST_MORE_WAITS = 0.05;

/* Of an iteration's launches. A loop with so many waits never has work queued. */
static const double WAITS_ALL_ALONG = 0.2;

/* After each wait, a framework takes up to this long over its next launch. */
static const double RESTART_NS = 500e3;

/* Samples do not resolve a shorter spell. */
static const double LEAST_SPELL_NS = 30e6;

static const struct {
    const char *reason, *site_label, *advice;
} WORDS[DETAIL_COUNT] = {
    [DETAIL_INPUT] = {"the program waits for its input", "Waits at",
                      "load ahead, in more worker processes, or make each sample cheaper to read."},
    [DETAIL_GC] = {"Python collects garbage", "Set off at",
                   "call gc.freeze() once the program is set up, so that collections skip what "
                   "lasts; or gc.disable(), and collect at a time that you choose."},
    [DETAIL_GIL] = {"another Python thread holds the GIL", "Held at",
                    "move that thread's work to a process of its own, or into code that releases "
                    "the GIL."},
    [DETAIL_SYNC] = {"the host waits for the device, and its queue runs dry", "Waits at",
                     "gather the values on the device and read them once, or less often; order "
                     "work with streams and events instead of waits."},
    [DETAIL_ALLOCATION] = {"the host allocates and frees memory", "Called at",
                           "allocate once and reuse the buffers, or take them from a pool."},
    [DETAIL_COMPILE] = {"code is compiled or loaded", "Called at",
                        "build or load it once, outside the loop, and pass what varies as an "
                        "argument."},
    [DETAIL_COMPUTING] = {"the host thread is busy computing", "Busy at",
                          "move that work off the launching thread, or launch ahead of it."},
    [DETAIL_BLOCKED] = {"the host thread is blocked", "Blocked at",
                        "move that wait off the launching thread, or fetch ahead."},
};

/* Advice that fits some functions better than their detail's does. The first match counts. */
static const struct {
    enum detail detail;
    const char *function; /* a shell pattern */
    const char *reason, *advice;
} CALLS[] = {
    {DETAIL_COMPILE, "cu*Graph*", "a graph is built again and again",
     "capture and instantiate it once; keep one graph for each shape, or change its parameters "
     "with cudaGraphExecUpdate."},
    {DETAIL_COMPILE, "cu*Capture*", "a graph is captured again and again",
     "capture and instantiate it once; keep one graph for each shape."},
    {DETAIL_ALLOCATION, "cu*Host*", "the host pins and unpins memory",
     "pin a buffer once, and reuse it."},
    {DETAIL_ALLOCATION, "cu*", "the host allocates and frees device memory",
     "reuse the buffers, or take them from a pool (cudaMallocAsync). If a framework keeps a pool, "
     "do not empty it, as torch.cuda.empty_cache() does, and check that it is not out of memory."},
};

bool host_activity_waits_more(const struct contrast *contrast)
{
    const double *count = contrast->breakdown.host.part[DETAIL_SYNC].count;

    if (!contrast->breakdown.host.part[DETAIL_SYNC].lead)
        return false;
    if (contrast->kind == FINDING_BOTTLENECK)
        return count[SLOW] > 2 &&
               count[SLOW] >= WAITS_ALL_ALONG * contrast->breakdown.launches[SLOW];
    return contrast->breakdown.host.has_usual && count[SLOW] >= MORE_WAITS * count[USUAL] &&
           count[SLOW] - count[USUAL] >= LEAST_MORE_WAITS;
}

/* What the host did besides waiting, and besides starting the device again after each new wait. */
static double own_ns(const struct host_breakdown *host, enum detail detail, bool waits_more)
{
    const double *waits = host->part[DETAIL_SYNC].count;
    const struct host_part *part = &host->part[detail];
    /* A tool's work, and a spell of several samples, are more than the way to the next launch. */
    bool may_restart = waits_more && detail == DETAIL_COMPUTING && part->lead &&
                       !part->lead->tool && part->longest_ns == 0;
    double restarts_ns = may_restart ? RESTART_NS * (waits[SLOW] - waits[USUAL]) : 0;

    return detail == DETAIL_SYNC || !part->lead ? 0 : greater(part->grown_ns - restarts_ns, 0);
}

enum detail host_activity_find(const struct contrast *contrast)
{
    const struct host_breakdown *host = &contrast->breakdown.host;
    bool waits_more = host_activity_waits_more(contrast);
    enum detail most = DETAIL_NONE;

    if (!(host->lost_ns > 0))
        return DETAIL_NONE;
    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
        if (own_ns(host, detail, waits_more) > own_ns(host, most, waits_more))
            most = detail;
    if (own_ns(host, most, waits_more) >= LEAST_EXPLAINED * host->lost_ns)
        return most;
    return waits_more ? DETAIL_SYNC : DETAIL_NONE;
}

static void quote_calls(struct inquiry *inquiry, const struct host_part *part)
{
    const double *count = part->lead_count, *ns = part->lead_ns;
    const char *name = *part->lead->name ? part->lead->name : "it";

    if (!inquiry->contrast->breakdown.host.has_usual)
        argue(inquiry, "Calls of %s at this call site: %s, taking %s.", name,
              format_rate(count[SLOW]).text, format_duration(ns[SLOW]).text);
    else
        argue(inquiry, "Calls of %s at this call site, in an iteration: %s -> %s, taking %s -> %s.",
              name, format_rate(count[inquiry->contrast->slow_first]).text,
              format_rate(count[!inquiry->contrast->slow_first]).text,
              format_duration(ns[inquiry->contrast->slow_first]).text,
              format_duration(ns[!inquiry->contrast->slow_first]).text);
}

static void quote_share(struct inquiry *inquiry, enum detail named, double explained)
{
    const struct host_breakdown *host = &inquiry->contrast->breakdown.host;
    const struct host_part *part = &host->part[named];
    const struct activity *lead = part->lead;
    const char *within = lead->tool ? lead->tool->name : lead->is_call ? "" : lead->name;
    char *spell = part->longest_ns >= LEAST_SPELL_NS && !lead->is_call && named != DETAIL_COMPILE
                      ? xasprintf(", up to %s at a time", format_duration(part->longest_ns).text)
                      : xstrdup("");

    if (named == DETAIL_SYNC)
        argue(inquiry, "Of the lost time, %s follows waits for the device.",
              format_share(explained).text);
    else
        argue(inquiry, "Of the lost time, %s went to %s%s%s%s.", format_share(explained).text,
              detail_noun(named), *within ? " in " : "", within, spell);
    free(spell);
}

static void quote_others(struct inquiry *inquiry, enum detail named, double explained)
{
    const struct host_breakdown *host = &inquiry->contrast->breakdown.host;

    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++) {
        double share =
            lesser(own_ns(host, detail, named == DETAIL_SYNC) / host->lost_ns, 1 - explained);

        if (detail != named && share >= LEAST_QUOTED)
            argue(inquiry, "Another %s went to %s.", format_share(share).text, detail_noun(detail));
    }
}

static double explained_share(const struct host_breakdown *host, enum detail named)
{
    double others_ns = 0;

    if (named != DETAIL_SYNC)
        return lesser(host->part[named].grown_ns / host->lost_ns, 1);
    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
        others_ns += own_ns(host, detail, true);
    return greater(1 - others_ns / host->lost_ns, 0);
}

void host_activity_cite(struct inquiry *inquiry, enum detail detail)
{
    const struct host_part *part = &inquiry->contrast->breakdown.host.part[detail];

    if (part->lead->is_call)
        quote_calls(inquiry, part);
    inquiry->result.culprit = part->lead;
    inquiry->result.site_label = WORDS[detail].site_label;
}

void host_activity_blame(struct inquiry *inquiry, enum detail detail)
{
    const struct host_breakdown *host = &inquiry->contrast->breakdown.host;
    const struct host_part *part = &host->part[detail];
    const struct activity *lead = part->lead;
    const char *reason = WORDS[detail].reason, *advice = WORDS[detail].advice;
    bool is_spread = detail != DETAIL_SYNC &&
                     part->lead_ns[SLOW] - part->lead_ns[USUAL] < LEAST_OF_LEAD * part->grown_ns;

    for (size_t i = COUNT_OF(CALLS); i-- > 0;) {
        if (CALLS[i].detail == detail && fnmatch(CALLS[i].function, lead->name, 0) == 0) {
            reason = CALLS[i].reason;
            advice = CALLS[i].advice;
        }
    }
    if (lead->tool && lead->tool->reason)
        reason = lead->tool->reason;
    if (lead->tool)
        advice = lead->tool->advice;
    else if (detail == DETAIL_COMPUTING && !lead->stack)
        advice = "profile it (perf) to find the line; move that work off the launching thread, or "
                 "launch ahead of it.";
    inquiry->result.explained = explained_share(host, detail);
    quote_share(inquiry, detail, inquiry->result.explained);
    quote_others(inquiry, detail, inquiry->result.explained);
    host_activity_cite(inquiry, detail);
    if (is_spread && lead->stack)
        argue(inquiry, "That time is spread over many lines, and the one named has most.");
    propose(inquiry, DIRECT, CAUSE_HOST, detail, reason, advice);
}
