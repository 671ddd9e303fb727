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
void emit_arguments(const char *kernel, struct trace_arguments row);
void emit_node_sample(struct trace_node_sample row, const char *graph, const char *kernel);
void emit_loss(enum trace_loss_reason reason, int64_t from_ns, int64_t until_ns, int64_t launches);

/* The row's name is the symbol without its suffix. The stack may be NULL, and is freed. */
struct callsite;
void emit_activity(struct trace_activity row, const char *symbol, struct callsite *site);

/* The kernel and the stack may be NULL. The stack is freed. */
void emit_failure(struct trace_failure row, const char *kernel, const char *error,
                  struct callsite *site);

/* How many activities the frame has so far. */
size_t emit_activity_count(void);

/* When calls were last lost to a full queue; 0 if never. */
int64_t emit_last_overflow_ns(void);

/* What a source remembers of the oldest unfinished launch of a stream. All zeros at first. */
struct stream_head {
    int64_t call_ns;
    int64_t since_ns; /* when it was first seen at the head */
    int64_t patience_ns;
};

/* To be called at each COLLECT_ALL with a stream's oldest unfinished kernel. Emits
 * TRACE_SPAN_STILL_RUNNING once that has been the same for some seconds, and ever more rarely. */
void emit_if_still_running(struct stream_head *head, const char *name, int64_t call_ns,
                           uint32_t thread);

#endif
