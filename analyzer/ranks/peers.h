/* Peers are members that cooperate and do the same work. */
#ifndef KWATCH_RANKS_PEERS_H
#define KWATCH_RANKS_PEERS_H

#include "analyzer/ranks/member.h"

struct peer_groups {
    LIST(struct party) list; /* every member is in one, if only by itself */
};

struct peer_groups peers_find(const struct members *members);
void peer_groups_free(struct peer_groups *groups);

#endif
