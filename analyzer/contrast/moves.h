/* Finds work that the slow side does in another way: from pageable memory instead of pinned, or on
 * CUDA's legacy default stream instead of another. */
#ifndef KWATCH_CONTRAST_MOVES_H
#define KWATCH_CONTRAST_MOVES_H

#include <stddef.h>
#include <stdint.h>

struct usage;

/* The launches that a cause concerns. All zeros is none. */
struct offender {
    uint32_t flags;       /* of their lanes: what is to blame */
    uint32_t name, shape; /* as in a usage */
};

/* In a mean iteration of the slow side. */
struct move {
    struct offender offender; /* of those that take longest */
    double launches, ns;
};

/* The usages must be in order of name. */
struct move move_to_pageable(const struct usage *usages, size_t count);
struct move move_to_legacy_stream(const struct usage *usages, size_t count);

#endif
