/* What the recorder's samples showed of each kernel's arguments, in bounded memory. */
#ifndef KWATCH_MODEL_ARGUMENT_LOG_H
#define KWATCH_MODEL_ARGUMENT_LOG_H

#include "analyzer/base/memory.h"
#include "preload/trace/batch.h"

/* All zeros is an empty one. */
struct argument_log {
    LIST(struct trace_arguments) rows;
};

struct argument_rows {
    const struct trace_arguments *first, *end;
};

void argument_log_add(struct argument_log *log, const struct trace_batch *batch);

/* Call it after the last batch. */
void argument_log_end(struct argument_log *log);

/* Those of one kind for the launches of a shape, in order of time. */
struct argument_rows argument_log_find(const struct argument_log *log,
                                       const struct trace_shape *shape,
                                       enum trace_arguments_kind kind);

#endif
