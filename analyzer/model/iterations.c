#include "analyzer/model/iterations.h"

#include "analyzer/model/rest.h"
#include "analyzer/model/stats.h"

#include <stdlib.h>

/* Frameworks launch their last new kernels in the second or third step. Later ones are no part of
 * the start-up, and a short run keeps most of its iterations. */
enum {
    MOST_START_UP_ITERATIONS = 8,
    ITERATIONS_PER_START_UP = 4,
};

/* Of the time. In an iteration with so few gaps, each is a pause. */
static const double MOSTLY = 0.8, FEW_GAPS = 2;

static void choose_main_loop(struct iterations *iterations)
{
    double *times_ns = xcalloc(iterations->loops, sizeof *times_ns);

    for (size_t i = 0; i < iterations->rounds.count; i++) {
        const struct round *round = &iterations->rounds.items[i];
        times_ns[round->loop] += account_total_ns(&round->account);
    }
    times_ns[LOOP_NONE] = 0;
    for (uint32_t loop = LOOP_SLICES; loop < iterations->loops; loop++)
        if (times_ns[loop] > times_ns[iterations->main_loop])
            iterations->main_loop = loop;
    free(times_ns);

    for (size_t i = 0; iterations->main_loop >= FIRST_LOOP && i < iterations->rounds.count; i++) {
        const struct round *round = &iterations->rounds.items[i];

        iterations->count += round->loop == iterations->main_loop ? round->count : 0;
        iterations->gaps += round->loop == iterations->main_loop ? round->gaps : 0;
    }
    iterations->gaps /= greater((double)iterations->count, 1);
}

/* The loop that went on when its replays came to be timed whole was cut in two there. Returns the
 * iterations of its other part, if one part is the main loop. */
static int64_t count_other_part(const struct iterations *iterations)
{
    const struct round *rounds = iterations->rounds.items, *end = rounds + iterations->rounds.count;
    uint32_t before = LOOP_NONE, after = LOOP_NONE;
    int64_t count = 0;

    for (const struct round *round = rounds; round < end && after < FIRST_LOOP; round++)
        if (round->loop >= FIRST_LOOP)
            *(round->from_ns < iterations->whole_from_ns ? &before : &after) = round->loop;

    uint32_t main = iterations->main_loop;
    uint32_t other = main == after ? before : main == before ? after : LOOP_NONE;
    for (const struct round *round = rounds; round < end && other >= FIRST_LOOP; round++)
        count += round->loop == other ? round->count : 0;
    return count;
}

/* It ends with the iteration that follows the last early one to launch a new kernel. */
static int64_t start_up_end(const struct iterations *iterations)
{
    const struct round *rounds = iterations->rounds.items;
    size_t first = 0, count = iterations->rounds.count;

    /* Short loops before the main one fill arrays or tune kernels. */
    while (first + 1 < count && rounds[first].loop != iterations->main_loop)
        first++;
    if (first > count / 2)
        for (first = 0; first + 1 < count && rounds[first].loop == LOOP_NONE;)
            first++;

    size_t most = MIN_OF((count - first) / ITERATIONS_PER_START_UP, MOST_START_UP_ITERATIONS);
    size_t length = MIN_OF(most, 1);
    for (size_t i = 0; i + 1 < most; i++)
        if (rounds[first + i].has_new_kernel && rounds[first + i].count == 1)
            length = i + 2;
    return rounds[first + length].from_ns;
}

/* The run may begin before a device's first kernel, and end after its last. Where it ends with
 * untimed launches, their end is only an estimate. */
static void close_account(struct iterations *iterations, double length_ns)
{
    struct account *account = &iterations->account;

    for (size_t i = 0; i < iterations->rounds.count; i++)
        account_add(account, &iterations->rounds.items[i].account, 1);

    double missing_ns = length_ns - account_total_ns(account);
    enum part edge = account->ns[PART_UNTIMED] > 0 ? PART_UNTIMED
                     : account->ns[PART_IDLE] > 0  ? PART_IDLE
                                                   : PART_HOST;
    account->ns[account->ns[edge] + missing_ns >= 0 ? edge : PART_KERNELS] += missing_ns;
}

void iterations_complete(struct iterations *iterations, const struct run *run)
{
    if (iterations->rounds.count == 0)
        return;
    choose_main_loop(iterations);
    if (iterations->whole_from_ns && iterations->count)
        iterations->count += count_other_part(iterations);
    iterations->settled_ns =
        run_has_beginning(run) ? start_up_end(iterations) : iterations->rounds.items[0].from_ns;
    for (size_t i = 0; i < iterations->rounds.count; i++) {
        struct round *round = &iterations->rounds.items[i];

        round->regular = round->loop != LOOP_NONE && round->from_ns >= iterations->settled_ns &&
                         round->account.ns[PART_HOLE] == 0;
    }
    rest_find(iterations, run);
    close_account(iterations, (double)(run->until_ns - run->from_ns));
}

size_t iterations_find(const struct iterations *iterations, int64_t time_ns)
{
    size_t next = stats_lower_bound(iterations->rounds.items, iterations->rounds.count,
                                    sizeof(struct round), time_ns + (time_ns < INT64_MAX));
    return next - (next > 0);
}

const struct iteration *round_worst(const struct round *round)
{
    bool by_pause = iteration_ns(&round->most_paused) > iteration_ns(&round->longest);

    return by_pause ? &round->most_paused : &round->longest;
}

double iterations_mean(const struct iterations *iterations, int64_t from_ns, int64_t until_ns,
                       struct account *mean)
{
    const struct round *rounds = iterations->rounds.items;
    struct account sum = {0};
    double count = 0;

    for (size_t i = stats_lower_bound(rounds, iterations->rounds.count, sizeof *rounds, from_ns);
         i < iterations->rounds.count && rounds[i].from_ns < until_ns; i++) {
        if (round_is_judged(iterations, &rounds[i])) {
            account_add(&sum, &rounds[i].account, 1);
            count += rounds[i].count;
        }
    }
    *mean = (struct account){0};
    account_add(mean, &sum, 1 / greater(count, 1));
    return count;
}

double iterations_active_ns(const struct iterations *iterations)
{
    double active_ns = account_working_ns(&iterations->account) - iterations->account.ns[PART_HOLE];

    for (size_t i = 0; i < iterations->rounds.count; i++)
        if (iterations->rounds.items[i].regular)
            active_ns -= iterations->rounds.items[i].pause_ns;
    return active_ns;
}

bool iterations_mostly_pause(const struct iterations *iterations)
{
    double all_ns = 0, paused_ns = 0, judged = 0, pausing = 0;

    for (size_t i = 0; i < iterations->rounds.count; i++) {
        const struct round *round = &iterations->rounds.items[i];
        double ns = account_working_ns(&round->account);
        double pause_ns = round->gaps <= FEW_GAPS * round->count
                              ? greater(round->account.ns[PART_HOST], round->pause_ns)
                              : round->pause_ns;

        if (round_is_judged(iterations, round)) {
            all_ns += ns;
            paused_ns += pause_ns;
            judged++;
            pausing += 2 * pause_ns > ns;
        }
    }
    return paused_ns >= MOSTLY * all_ns && 2 * pausing > judged && !iterations->pauses_are_busy;
}

bool round_has_deadline(const struct iterations *iterations, const struct round *round)
{
    return round_is_judged(iterations, round) ||
           (round->loop == LOOP_NONE && round->from_ns >= iterations->settled_ns &&
            round + 1 < iterations->rounds.items + iterations->rounds.count);
}

uint32_t round_count_late(const struct iterations *iterations, const struct round *round,
                          double deadline_ns)
{
    if (round->count == 1)
        return iteration_ns(&round->sample) > deadline_ns;
    return round->late[iterations->pacing != PACING_NONE];
}
