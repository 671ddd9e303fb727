#include "analyzer/model/rounds.h"

#include "analyzer/model/stats.h"

/* In 14 MiB: an hour of steps of 55 ms, one by one. */
enum {
    MOST_ROUNDS = 1 << 16
};

static void join(struct round *round, const struct round *next)
{
    round->count += next->count;
    if (stats_scatter(next->sample.number) % round->count < next->count)
        round->sample = next->sample;
    if (next->longest.ns > round->longest.ns)
        round->longest = next->longest;
    if (next->most_paused.pause_ns > round->most_paused.pause_ns)
        round->most_paused = next->most_paused;
    account_add(&round->account, &next->account, 1);
    round->pause_ns += next->pause_ns;
    round->long_idle_ns += next->long_idle_ns;
    round->launches += next->launches;
    round->transfers += next->transfers;
    round->first_use_ns += next->first_use_ns;
    round->gaps += next->gaps;
    round->loop = round->loop == next->loop ? round->loop : LOOP_NONE;
    round->kind = round->kind == next->kind ? round->kind : 0;
    round->late[0] += next->late[0];
    round->late[1] += next->late[1];
    round->has_new_kernel |= next->has_new_kernel;
}

/* The first iterations stay single, so that the start-up ends where it did. */
static bool has_room(const struct round *round, const struct round *next, uint32_t size)
{
    return round->loop == next->loop && round->count + next->count <= size &&
           !(round->has_new_kernel && round->count == 1);
}

static void halve(struct iterations *iterations, uint32_t size)
{
    struct round *rounds = iterations->rounds.items;

    /* A program that keeps changing its loop leaves no neighbours of one loop to join. */
    for (bool any = false; iterations->rounds.count > MOST_ROUNDS * 3 / 4; any = true) {
        size_t kept = 1;

        for (size_t i = 1; i < iterations->rounds.count; i++) {
            if (any ? i % 2 : has_room(&rounds[kept - 1], &rounds[i], size))
                join(&rounds[kept - 1], &rounds[i]);
            else
                rounds[kept++] = rounds[i];
        }
        iterations->rounds.count = kept;
    }
}

void rounds_add(struct iterations *iterations, const struct round *round, uint32_t *size)
{
    size_t count = iterations->rounds.count;

    if (count > 0 && has_room(&iterations->rounds.items[count - 1], round, *size)) {
        join(&iterations->rounds.items[count - 1], round);
        return;
    }
    if (count == MOST_ROUNDS)
        halve(iterations, *size *= 2);
    *LIST_ADD(&iterations->rounds) = *round;
}
