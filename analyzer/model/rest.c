/* A pause is rest only if its timing shows what the program waits for: a clock, or requests that
 * come at random. A slow data loader has neither rhythm. */
#include "analyzer/model/rest.h"

#include "analyzer/model/stats.h"
#include "analyzer/model/telemetry.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the time. A program that pauses less is at its limit, and is judged as one. */
static const double LEAST_REST = 0.1;

/* A clock is looked for where the loop begins, so that a fault that sets in is never taken for one.
 */
enum {
    LEAST_TICKS = 12,
    MOST_TICKS = 256,
    LONG_LOCK = 100, /* ticks: nothing but a clock keeps its phase for so long */
};

/* Of the period: how far iterations start from their tick, as a rule and at most. */
static const double TICK_JITTER = 0.02, TICK_SLACK = 0.1;

/* Starts that follow a clock are no further off after many ticks than after one, to within this
 * factor. Those of a free loop drift apart with the root of their number. */
static const double LOCKED = 1.5;

/* Under a clock a pause takes up what the work varies by, so the period is no less steady than the
 * pause, to within this factor. In a free loop it varies by both. */
static const double AS_STEADY = 1.2;

/* So many starts keep a phase if the mean of their phasors is this long (Rayleigh's test). */
enum {
    PHASE_ROUNDS = 32
};
static const double IN_PHASE = 0.5;

/* A period is a round one within this share, which takes in 29.97 Hz. A program that sleeps for
 * the remainder of each period also oversleeps, by up to this time. */
static const double ROUND_TOLERANCE = 0.0015, OVERSLEEP_NS = 150e3;

/* Up to here, rates are also multiples of 12. */
static const double FASTEST_VIDEO_HERTZ = 360;

/* Requests that come at random leave pauses of every length. Their sums in fours span about their
 * mean from p10 to p90, and differ from the next by a third of it, which a change of level does not
 * do. The pauses that a data loader leaves are alike, or make up for each other. */
enum {
    LEAST_ARRIVALS = 12,
    MOST_ARRIVALS = 1 << 14,
    ARRIVALS_SUMMED = 4,
    QUARTERS = 4,
};
static const double LEAST_ARRIVAL_PAUSE_NS = 1e6, LEAST_ARRIVAL_SPAN = 0.4,
                    LEAST_ARRIVAL_STEP = 0.12;

/* Pauses count from this share of those in which most of the time is. */
static const double LEAST_OF_COSTLY = 0.2;

/* A thread that wants a core for this share of a pause is not resting. */
static const double BUSY = 0.6;

/* Pauses are no rest if the driver's allocations and builds take this share of them. */
static const double FILLED = 0.8;

/* What the host was seen to do in the pause of a round's sample. */
struct witness {
    float asleep_ns, calls_ns;
    float timed_ns;   /* of the sleep, that which only a timer ends */
    float working_ns; /* in calls that are no wait for the device, and may lie in the pause */
};

static float busy_within(const struct spell *spell, int64_t from_ns, double length_ns)
{
    double ahead_ns = (double)(spell->from_ns - from_ns);
    double shared_ns = lesser(ahead_ns + spell->length_ns, length_ns) - greater(ahead_ns, 0);

    return shared_ns > 0 ? (float)(shared_ns * spell->busy_ns / spell->length_ns) : 0;
}

static void add_witness(struct witness *witnesses, const struct iterations *iterations,
                        const struct spell *spell, const struct activity *activity)
{
    const struct round *rounds = iterations->rounds.items;
    double until_ns = (double)spell->from_ns + spell->length_ns;

    for (size_t i = iterations_find(iterations, spell->from_ns);
         i < iterations->rounds.count && (double)rounds[i].from_ns < until_ns; i++) {
        const struct iteration *sample = &rounds[i].sample;
        float ns = busy_within(spell, sample->from_ns, sample->pause_ns);

        *(activity->is_call ? &witnesses[i].calls_ns : &witnesses[i].asleep_ns) += ns;
        if (!activity->is_call && strstr(activity->name, "nanosleep"))
            witnesses[i].timed_ns += ns;
        /* A sum of calls does not say where in an iteration they were. */
        if (activity->is_call && activity->detail != DETAIL_SYNC)
            witnesses[i].working_ns +=
                spell->count > 1 ? busy_within(spell, sample->from_ns, iteration_ns(sample)) : ns;
    }
}

/* Returns whether the host was sampled. Only then can a sleep be seen. */
static bool find_witnesses(struct witness *witnesses, const struct iterations *iterations,
                           const struct host_log *log)
{
    bool is_sampled = false;

    for (size_t i = 0; i < log->spells.count; i++) {
        const struct spell *spell = &log->spells.items[i];
        const struct activity *activity = &log->activities.items[spell->activity];

        is_sampled |= spell->variance > 0;
        if (activity->is_call || activity->detail == DETAIL_BLOCKED)
            add_witness(witnesses, iterations, spell, activity);
    }
    return is_sampled;
}

/* The median distance from their median. Overwrites the values. */
static double deviation_of(float *values, size_t count, double *median)
{
    *median = stats_select(values, count, 0.5);
    for (size_t i = 0; i < count; i++)
        values[i] = fabsf(values[i] - (float)*median);
    return stats_select(values, count, 0.5);
}

static double start_of(const struct round *round)
{
    return (double)round->from_ns + round->pause_ns / round->count;
}

/* How the time from one start to that `lag` rounds later varies. */
static double drift_over(const struct round *rounds, size_t count, size_t lag, double *period_ns)
{
    float times_ns[MOST_TICKS];

    for (size_t i = 0; i + lag < count; i++)
        times_ns[i] = (float)(start_of(&rounds[i + lag]) - start_of(&rounds[i]));

    double deviation_ns = deviation_of(times_ns, count - lag, period_ns);
    *period_ns /= (double)lag * rounds->count;
    return deviation_ns;
}

/* Whether it is that of a whole number of frames a second, or of whole milliseconds. */
static bool is_round_period(double period_ns, double oversleep_ns)
{
    double hertz = 1e9 / period_ns, grain = hertz < 32 ? 1 : hertz < 260 ? 5 : 100;
    double chosen_ns[] = {1e9 / (grain * round(hertz / grain)),
                          1e9 / (12 * round(lesser(hertz, FASTEST_VIDEO_HERTZ) / 12)),
                          5e6 * round(period_ns / 5e6)};

    for (size_t i = 0; i < COUNT_OF(chosen_ns); i++) {
        double over_ns = period_ns - chosen_ns[i], tolerance_ns = ROUND_TOLERANCE * period_ns;

        if (over_ns >= -tolerance_ns &&
            over_ns <= clamped(oversleep_ns, tolerance_ns, TICK_JITTER * period_ns))
            return true;
    }
    return false;
}

/* The shares of some rounds' pauses in which the host was seen to do each thing. */
struct pause_shares {
    double asleep, timed, working;
};

static struct pause_shares shares_of(const struct round *rounds, const struct witness *witnesses,
                                     size_t count)
{
    double paused_ns = 0, asleep_ns = 0, timed_ns = 0, working_ns = 0;

    for (size_t i = 0; i < count; i++) {
        paused_ns += rounds[i].sample.pause_ns;
        asleep_ns += witnesses[i].asleep_ns;
        timed_ns += witnesses[i].timed_ns;
        working_ns += witnesses[i].working_ns;
    }
    return (struct pause_shares){asleep_ns / paused_ns, timed_ns / paused_ns,
                                 working_ns / paused_ns};
}

/* Returns the period of the clock that the rounds follow, or 0. */
static double clock_of(const struct round *rounds, size_t count, double timed_share)
{
    float work_ns[MOST_TICKS], pauses_ns[MOST_TICKS];
    double step_ns, period_ns, usual_work_ns, usual_pause_ns;

    for (size_t i = 0; i < count; i++) {
        work_ns[i] = (float)(account_total_ns(&rounds[i].account) - rounds[i].pause_ns);
        pauses_ns[i] = (float)rounds[i].pause_ns;
    }
    double work_deviation_ns = deviation_of(work_ns, count, &usual_work_ns);
    double near_ns = drift_over(rounds, count, 1, &step_ns);
    double far_ns = drift_over(rounds, count, count / 3, &period_ns);
    if (near_ns > TICK_JITTER * period_ns * rounds->count ||
        near_ns > AS_STEADY * deviation_of(pauses_ns, count, &usual_pause_ns) ||
        fabs(step_ns - period_ns) > TICK_SLACK * period_ns ||
        usual_work_ns > (1 - LEAST_REST) * period_ns * rounds->count)
        return 0;

    bool is_locked =
        far_ns <= LOCKED * near_ns && (count >= LONG_LOCK || is_round_period(period_ns, 0));
    bool makes_up = LOCKED * near_ns < work_deviation_ns || 2 * timed_share > 1;
    return is_locked || (makes_up && is_round_period(period_ns, OVERSLEEP_NS)) ? period_ns : 0;
}

/* Work that takes the same time in each pause can have a round period by chance. */
static bool are_filled(const struct pause_shares *pauses)
{
    return pauses->working > FILLED && pauses->asleep < 1 - FILLED;
}

static double find_clock(const struct iterations *iterations, const struct witness *witnesses)
{
    const struct round *first = iterations->rounds.items, *end = first + iterations->rounds.count;
    size_t count = 0;

    while (first < end && !round_is_judged(iterations, first))
        first++;
    while (count < MOST_TICKS && first + count < end && first[count].loop == first->loop)
        count++;
    witnesses += first - iterations->rounds.items;
    for (; count >= LEAST_TICKS; count /= 2) {
        struct pause_shares pauses = shares_of(first, witnesses, count);
        double period_ns = clock_of(first, count, pauses.timed);

        if (period_ns > 0)
            return are_filled(&pauses) ? 0 : period_ns;
    }
    return 0;
}

/* Whether long pauses come all through the run, and not only once something has gone wrong. */
static bool pauses_throughout(const struct iterations *iterations)
{
    double length_ns = (double)(iterations->until_ns - iterations->settled_ns) + 1;
    double paused_ns[QUARTERS] = {0};
    size_t quarters = 0;

    for (size_t i = iterations_find(iterations, iterations->settled_ns);
         i < iterations->rounds.count; i++) {
        const struct round *round = &iterations->rounds.items[i];
        double place = (double)(round->from_ns - iterations->settled_ns) / length_ns;

        paused_ns[(size_t)(QUARTERS * place)] += round->pause_ns;
    }
    for (size_t i = 0; i < QUARTERS; i++)
        quarters += paused_ns[i] >= LEAST_REST * length_ns / QUARTERS;
    return paused_ns[0] > 0 && quarters >= QUARTERS - 1;
}

/* Samples of the thread span other work too, in which it is taken to be busy. */
static bool are_busy(const struct iterations *iterations, const struct run *run)
{
    double busy_ns = 0, seen_ns = 0;

    for (size_t i = 0; run->host_samples.count && i < iterations->rounds.count; i++) {
        const struct round *round = &iterations->rounds.items[i];
        int64_t until_ns = round_until_ns(iterations, round);

        if (!round->regular || 2 * round->pause_ns < (double)(until_ns - round->from_ns))
            continue;

        struct host_state host =
            host_state_of_stream(run, round->pause_lane, round->from_ns, until_ns);
        if (!isnan(host.computing)) {
            busy_ns += round->pause_ns * (host.computing + greater(host.run_queue, 0));
            seen_ns += round->pause_ns * (BUSY + (1 - BUSY) * (1 - round->pause_ns / host.span_ns));
        }
    }
    return busy_ns > seen_ns;
}

/* Overwrites the pauses. */
static bool are_scattered(float *pauses_ns, size_t count)
{
    size_t sums = count - ARRIVALS_SUMMED + 1, steps = sums - ARRIVALS_SUMMED;

    for (size_t i = 0; i < sums; i++)
        for (size_t j = 1; j < ARRIVALS_SUMMED; j++)
            pauses_ns[i] += pauses_ns[i + j];

    double low_ns = stats_quantile(pauses_ns, sums, 0.1);
    double high_ns = stats_quantile(pauses_ns, sums, 0.9);
    for (float *sum = pauses_ns; sum < pauses_ns + steps; sum++)
        *sum = 2 * fabsf(sum[ARRIVALS_SUMMED] - *sum) / (sum[ARRIVALS_SUMMED] + *sum);
    return high_ns - low_ns >= LEAST_ARRIVAL_SPAN * (high_ns + low_ns) / 2 &&
           stats_select(pauses_ns, steps, 0.5) >= LEAST_ARRIVAL_STEP;
}

/* A wait for a core also leaves pauses of every length, but the thread does not sleep in those. */
static bool has_arrivals(const struct iterations *iterations, const struct witness *witnesses,
                         bool is_sampled)
{
    LIST(float) pauses_ns = {0};
    size_t kept = 0;

    for (size_t i = iterations_find(iterations, iterations->settled_ns);
         i < iterations->rounds.count && pauses_ns.count < MOST_ARRIVALS; i++) {
        float pause_ns = iterations->rounds.items[i].sample.pause_ns;

        if (pause_ns >= LEAST_ARRIVAL_PAUSE_NS && 2 * witnesses[i].calls_ns < pause_ns &&
            (!is_sampled || witnesses[i].asleep_ns > 0))
            *LIST_ADD(&pauses_ns) = pause_ns;
    }

    /* Nights without requests hold much of the time, and say nothing of the pauses by day. */
    double least_ns =
        LEAST_OF_COSTLY * lesser(stats_weighted_median(pauses_ns.items, pauses_ns.count),
                                 stats_quantile(pauses_ns.items, pauses_ns.count, 0.9));
    for (size_t i = 0; i < pauses_ns.count; i++)
        if (pauses_ns.items[i] >= least_ns)
            pauses_ns.items[kept++] = pauses_ns.items[i];

    bool scattered = kept >= LEAST_ARRIVALS && are_scattered(pauses_ns.items, kept);
    free(pauses_ns.items);
    return scattered && pauses_throughout(iterations);
}

static void rest_for(struct round *round, double rest_ns)
{
    static const enum part gaps[] = {PART_HOST, PART_IDLE, PART_UNTIMED};
    struct iteration *kept[] = {&round->sample, &round->longest, &round->most_paused};

    round->pause_ns -= rest_ns;
    round->long_idle_ns -= rest_ns >= LONG_IDLE_NS ? lesser(rest_ns, round->long_idle_ns) : 0;
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        kept[i]->pause_ns = (float)(round->pause_ns / round->count);
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        double taken_ns = lesser(rest_ns, round->account.ns[gaps[i]]);

        round->account.ns[gaps[i]] -= taken_ns;
        round->account.ns[PART_REST] += taken_ns;
        rest_ns -= taken_ns;
    }
}

/* Whether PHASE_ROUNDS rounds start at about one phase of the clock. */
static bool keep_phase(const struct round *rounds, double period_ns)
{
    double complex sum = 0;

    for (size_t i = 0; i < PHASE_ROUNDS; i++)
        sum += cexp(2 * M_PI * I * (start_of(&rounds[i]) - start_of(rounds)) / period_ns);
    return cabs(sum) >= IN_PHASE * PHASE_ROUNDS;
}

/* A frame that starts well after its tick was held up by the host, which is no rest. A program that
 * overruns its period either waits for a later tick, or goes on at once and has no rest. */
static void rest_until_ticks(struct iterations *iterations)
{
    double period_ns = iterations->period_ns, since_tick_ns = 0;
    bool runs_free = false;

    for (size_t i = 0; i < iterations->rounds.count; i++) {
        struct round *round = &iterations->rounds.items[i];
        if (since_tick_ns <= period_ns)
            runs_free = false;
        else if (i + PHASE_ROUNDS <= iterations->rounds.count)
            runs_free = !keep_phase(round, period_ns);

        double due_ns = runs_free ? 0 : (period_ns - fmod(since_tick_ns, period_ns)) * round->count;
        bool late =
            round->regular && round->pause_ns > due_ns + TICK_SLACK * period_ns * round->count;

        rest_for(round, late ? due_ns : round->pause_ns);
        since_tick_ns =
            (account_total_ns(&round->account) - round->account.ns[PART_REST]) / round->count;
    }
}

static void rest_until_requests(struct iterations *iterations)
{
    bool arrived = false;

    for (size_t i = 0; i < iterations->rounds.count; i++) {
        struct round *round = &iterations->rounds.items[i];
        bool arrives = round->count == 1 && round->pause_ns >= LEAST_ARRIVAL_PAUSE_NS;

        round->kind = arrives ? KIND_ARRIVAL : arrived ? KIND_AFTER_ARRIVAL : round->kind;
        arrived = arrives;
        rest_for(round, round->pause_ns);
    }
}

void rest_find(struct iterations *iterations, const struct run *run)
{
    struct witness *witnesses = xcalloc(iterations->rounds.count, sizeof *witnesses);
    bool is_sampled = find_witnesses(witnesses, iterations, &run->host_log);

    iterations->pauses_are_busy = are_busy(iterations, run);
    iterations->period_ns = find_clock(iterations, witnesses);
    if (iterations->period_ns > 0) {
        iterations->pacing = PACING_CLOCK;
        rest_until_ticks(iterations);
    } else if (!iterations->pauses_are_busy && has_arrivals(iterations, witnesses, is_sampled)) {
        iterations->pacing = PACING_ARRIVALS;
        rest_until_requests(iterations);
    }
    free(witnesses);
}
