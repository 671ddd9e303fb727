/* What is known of a kernel's arguments on the two sides of a contrast within one run. */
#ifndef KWATCH_CONTRAST_ARGUMENT_EVIDENCE_H
#define KWATCH_CONTRAST_ARGUMENT_EVIDENCE_H

#include <stdbool.h>
#include <stdint.h>

/* Bit 0 is the first argument. A struct can be in both. */
struct argument_masks {
    uint64_t numbers, addresses;
};

enum argument_record {
    ARGUMENTS_NOT_RECORDED,
    ARGUMENTS_IN_GRAPH, /* where they are not sampled */
    ARGUMENTS_SAMPLED,
};

struct argument_evidence {
    enum argument_record record;
    double samples[2];             /* of each side's launches, roughly */
    struct argument_masks changed; /* as the kernel's time did, and not by chance */
    struct argument_masks varied;  /* in any way, while either side ran */
    bool is_alone;                 /* no other kernel bears much of the lost time */
};

#endif
