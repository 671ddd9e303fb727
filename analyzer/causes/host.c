/* The host was late with its calls, or slow in them. Its samples say what the thread was doing. */
#include "analyzer/base/units.h"
#include "analyzer/causes/host_activity.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* A wait or a gap this short is the time that a framework and a driver take over one launch. */
static const double LAUNCH_PATH_NS = 100e3;

/* A gap this short, in which no call stands out, is a framework's way to its next launch. */
static const double DISPATCH_NS = 500e3;

/* Of an iteration's gaps: the longest is one of many if it takes less. */
static const double ONE_OF_MANY = 0.25;

/* A starved thread also computes and sleeps between its turns, so less than half is enough. */
static const double LEAST_STARVED = 0.4;

/* An activity is new if the usual side has less than this share of its calls or time. */
static const double MOST_USUAL_OF_NEW = 0.1;

/* Less is within the error of the host's samples. */
static const double LEAST_QUOTED = 0.05;

/* Of the time that was lost: the shares that the thread spent in each way. */
struct state {
    double computing, starved, throttled;
};

/* Of the slow side's time. Samples are further apart than most gaps, so they hold other time too.
 */
static double lost_share(const struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct breakdown *breakdown = &contrast->breakdown;
    double lost_ns = breakdown->ns[contrast->metric == METRIC_GAP ? FACTOR_HOST : FACTOR_WAIT];

    return lesser(greater(inquiry->slow[READING_LATE],
                          lost_ns / greater(account_total_ns(&breakdown->account[SLOW]), 1)),
                  1);
}

/* In the time that was not lost, the thread is taken to act as it does on the usual side. */
static double while_late(const struct inquiry *inquiry, enum reading reading, double otherwise)
{
    double lost = lost_share(inquiry);
    double usual = isnan(inquiry->usual[reading]) ? otherwise : inquiry->usual[reading];

    return clamped((inquiry->slow[reading] - (1 - lost) * usual) / lost, 0, 1);
}

static struct state state_of(const struct inquiry *inquiry)
{
    /* A thread that waits for the device spins under CUDA, and sleeps under OpenCL. */
    double computing = while_late(inquiry, READING_COMPUTING, 1 - inquiry->slow[READING_BY_OPENCL]);

    return (struct state){
        .computing = computing,
        .starved = lesser(while_late(inquiry, READING_RUN_QUEUE, 0), 1 - computing),
        .throttled = while_late(inquiry, READING_THROTTLED, 0),
    };
}

static void describe(struct inquiry *inquiry, struct state state)
{
    const struct {
        const char *verb;
        double share;
    } parts[] = {
        {"computed", state.computing},
        {"waited for a core", state.starved},
        {"slept", 1 - state.computing - state.starved},
    };
    struct sentences phrases = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].share >= LEAST_QUOTED)
            sentences_add(&phrases, "%s for %.0f%%", parts[i].verb, 100 * parts[i].share);

    char *text = sentences_join(&phrases);
    argue(inquiry, "Of that time, the launching thread %s.", text);
    free(text);
    sentences_free(&phrases);
}

static void blame(struct inquiry *inquiry, enum detail detail, const char *reason,
                  const char *advice)
{
    propose(inquiry, DIRECT, CAUSE_HOST, detail, reason, advice);
}

/* Many small gaps, and not one long one in each iteration. Frameworks launch from several threads,
 * so one thread's samples would say little. */
static bool is_launch_bound(const struct contrast *contrast)
{
    const struct breakdown *breakdown = &contrast->breakdown;
    double host_ns = breakdown->account[SLOW].ns[PART_HOST];

    if (contrast->kind != FINDING_BOTTLENECK)
        return false;
    if (breakdown->host.is_known && contrast->ns[SLOW] <= DISPATCH_NS)
        return true;
    return host_ns <= LAUNCH_PATH_NS * breakdown->launches[SLOW] &&
           contrast->ns[SLOW] <= greater(LAUNCH_PATH_NS, ONE_OF_MANY * host_ns);
}

/* Without records of the thread's activities, or where none of them stands out. */
static void name_state(struct inquiry *inquiry, struct state state, bool sampled)
{
    if (!sampled) {
        leave_open(inquiry, "what the host was doing (%s)",
                   inquiry->contrast->breakdown.host.is_known
                       ? "none of its recorded calls stands out"
                       : "not recorded");
        blame(inquiry, DETAIL_NONE, "the host is late with its launches",
              "profile the launching thread at that time (py-spy, perf): look for data loading, "
              "garbage collection, locks and CPU limits.");
        return;
    }
    describe(inquiry, state);
    if (inquiry->contrast->breakdown.host.is_known)
        argue(inquiry, "No one line, call or pause stands out in it.");
    if (state.computing >= MOST)
        blame(inquiry, DETAIL_COMPUTING, "the host thread is busy computing",
              "profile it (py-spy, perf); move that work off the launching thread, or launch ahead "
              "of it.");
    else if (inquiry->contrast->metric == METRIC_WAIT)
        blame(inquiry, DETAIL_BLOCKED, "the launch call is blocked in the driver",
              "look for other threads that hold the driver's locks, as allocations and module "
              "loads do.");
    else
        blame(inquiry, DETAIL_BLOCKED, "the host thread is blocked",
              "look for I/O, a data loader, a lock or a sleep before the launch; fetch ahead.");
}

static void name_launching(struct inquiry *inquiry)
{
    const struct breakdown *breakdown = &inquiry->contrast->breakdown;
    double launches = breakdown->launches[SLOW];

    argue(inquiry, "Launches an iteration: %s, with a mean gap of %s before each.",
          format_count((uint64_t)llround(launches)).text,
          format_duration(breakdown->account[SLOW].ns[PART_HOST] / launches).text);
    blame(inquiry, DETAIL_LAUNCHING, "the kernels are shorter than it takes to launch them",
          "launch fewer, larger kernels: a larger batch, fused kernels or a CUDA graph.");
}

/* Whether the thread sleeps, builds or allocates where it used not to, which no lack of a core
 * makes it do. */
static bool is_new_activity(const struct host_breakdown *host, enum detail activity)
{
    const struct host_part *part = &host->part[activity];

    if (!host->has_usual ||
        (activity != DETAIL_BLOCKED && activity != DETAIL_COMPILE && activity != DETAIL_ALLOCATION))
        return false;
    const double *amount = part->lead->is_call ? part->count : part->lead_ns;
    return amount[USUAL] < MOST_USUAL_OF_NEW * amount[SLOW];
}

/* A thread that has no core is slow at whatever it did before, so that comes first. */
static void name_detail(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    bool sampled = !isnan(inquiry->slow[READING_COMPUTING]) && lost_share(inquiry) > 0;
    struct state state = sampled ? state_of(inquiry) : (struct state){0};
    enum detail activity = host_activity_find(contrast);

    if (state.throttled >= LEAST_STARVED && state.computing < MOST) {
        describe(inquiry, state);
        blame(inquiry, DETAIL_STARVED, "the host thread is starved by its CPU quota",
              "raise the container's CPU limit (cpu.max), or run fewer worker threads.");
    } else if (state.starved >= LEAST_STARVED && state.starved > state.computing &&
               !is_new_activity(&contrast->breakdown.host, activity)) {
        describe(inquiry, state);
        blame(inquiry, DETAIL_STARVED, "the host thread is starved of a core",
              "run fewer threads or programs on these cores, or pin this one to its own.");
    } else if (is_launch_bound(contrast) &&
               (activity == DETAIL_NONE || activity == DETAIL_COMPUTING)) {
        name_launching(inquiry);
    } else if (activity != DETAIL_NONE) {
        host_activity_blame(inquiry, activity);
    } else {
        name_state(inquiry, state, sampled);
    }
}

void test_host(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    double in_call = excess_in(inquiry, READING_IN_CALL);

    if (contrast->metric == METRIC_DURATION)
        return;
    if (contrast->metric == METRIC_GAP) {
        argue(inquiry, "The device had run out of work, and the next launch had not been called.");
        name_detail(inquiry);
    } else if (in_call >= MOST) {
        argue(inquiry, "For %s of that time the launch call had not yet returned.",
              format_share(in_call).text);
        name_detail(inquiry);
    } else if (contrast->ns[SLOW] <= LAUNCH_PATH_NS) {
        enum detail activity = host_activity_find(contrast);

        argue(inquiry, "Waits this short are the time that a call takes to reach an idle device.");
        if (activity != DETAIL_NONE)
            host_activity_blame(inquiry, activity);
        else
            blame(
                inquiry, DETAIL_NONE, "launches take longer to reach the device",
                "check the host's load and clock; fewer, larger launches or a CUDA graph depend on "
                "it less.");
    } else if (isnan(inquiry->slow[READING_IN_CALL])) {
        leave_open(inquiry, "a slow launch call (not recorded)");
    } else {
        rule_out(inquiry, "a slow launch call");
    }
}
