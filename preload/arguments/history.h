/* Follows the sampled arguments of each kernel in each size, on the writer thread, and emits which
 * of them vary and which have changed. */
#ifndef KWATCH_ARGUMENTS_HISTORY_H
#define KWATCH_ARGUMENTS_HISTORY_H

#include "preload/recorder/kernel.h"

#include <stdbool.h>

/* Arguments are compared word by word, so that a counter in a struct does not hide its other
 * members. */
struct argument_sample {
    const struct kernel *kernel;
    uint64_t blocks;
    int64_t call_ns;
    uint32_t count, word_count;
    uint16_t ends[TRACE_MAX_ARGUMENTS]; /* the word after each argument */
    uint32_t words[];
} __attribute__((may_alias));

void history_add(const struct argument_sample *sample);

/* Emits what has been sampled since the last time, if that is long enough ago or this is the last.
 */
void history_summarize(bool is_last);

void history_after_fork(void);

#endif
