/* Adds records to the frame that is being built. For the writer thread only. */
#ifndef KWATCH_RECORDER_EMIT_H
#define KWATCH_RECORDER_EMIT_H

#include "preload/trace/records.h"

/* A launch with its strings as text: shape.name and lane.range are filled in from them. */
struct emitted_launch {
    const char *name;
    const char *range; /* or NULL */
    struct trace_shape shape;
    struct trace_lane lane;
    int64_t call_ns, start_ns, duration_ns;
};

void emit_launch(const struct emitted_launch *launch);
void emit_span(enum trace_span_kind kind, int64_t time_ns, int64_t duration_ns, uint32_t thread,
               const char *text);
void emit_loss(enum trace_loss_reason reason, int64_t from_ns, int64_t until_ns, int64_t launches);

#endif
