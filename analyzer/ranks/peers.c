#include "analyzer/ranks/peers.h"

#include <stdlib.h>

/* Of each one's time, in shapes that the other launches too. A rank can also log or validate. */
#define LEAST_COMMON_WORK (2.0 / 3)

static double common_share(const struct member *member, const struct member *other)
{
    const struct task *next = other->tasks.items, *end = next + other->tasks.count;
    double all_ns = 0, common_ns = 0;

    for (size_t i = 0; i < member->tasks.count; i++) {
        const struct task *task = &member->tasks.items[i];

        while (next < end && next->key < task->key)
            next++;
        all_ns += task->conditions.weight;
        common_ns += next < end && next->key == task->key ? task->conditions.weight : 0;
    }
    return all_ns > 0 ? common_ns / all_ns : 0;
}

static bool are_peers(const struct member *a, const struct member *b)
{
    return members_cooperate(a, b) && common_share(a, b) >= LEAST_COMMON_WORK &&
           common_share(b, a) >= LEAST_COMMON_WORK;
}

struct peer_groups peers_find(const struct members *members)
{
    const struct member *all = members->list.items;
    struct peer_groups groups = {0};

    for (size_t i = 0; i < members->list.count; i++) {
        size_t g = 0;

        while (g < groups.list.count &&
               !are_peers(&all[groups.list.items[g].list.items[0]], &all[i]))
            g++;
        if (g == groups.list.count)
            *LIST_ADD(&groups.list) = (struct party){0};

        struct party *group = &groups.list.items[g];
        *LIST_ADD(&group->list) = i;
    }
    return groups;
}

void peer_groups_free(struct peer_groups *groups)
{
    for (size_t i = 0; i < groups->list.count; i++)
        free(groups->list.items[i].list.items);
    free(groups->list.items);
}
