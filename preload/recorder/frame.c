#include "preload/recorder/frame.h"

#include "preload/trace/limits.h"

#include <stdlib.h>
#include <string.h>

/* Far more than a model's step has, which would otherwise be spelt out again in frame after frame.
 * With FRAME_LAUNCHES, these keep a frame under 3 MiB. */
#define FRAME_SHAPES 8192
#define FRAME_STRINGS 2048
#define FRAME_OTHER_ROWS 4096

/* The rows get their full size at once: growing would leave as much again behind in the heap. */
bool frame_init(struct frame *frame)
{
    *frame = (struct frame){
        .catalog = trace_catalog_new(),
        .batch.launches.rows = malloc(FRAME_LAUNCHES * sizeof(struct trace_launch)),
        .batch.launches.capacity = FRAME_LAUNCHES,
    };
    return frame->catalog && frame->batch.launches.rows;
}

uint32_t frame_string(struct frame *frame, const char *text)
{
    if (!text)
        return 0;
    return trace_catalog_add_string(frame->catalog, text,
                                    strnlen(text, TRACE_MAX_STRING_BYTES - 1));
}

bool frame_is_full(const struct frame *frame)
{
    const struct trace_batch *batch = &frame->batch;
    size_t other_rows = batch->spans.count + batch->stack_frames.count + batch->gpu_samples.count +
                        batch->host_samples.count + batch->activities.count +
                        batch->arguments.count + batch->failures.count + batch->node_samples.count;
    return batch->launches.count >= FRAME_LAUNCHES || other_rows >= FRAME_OTHER_ROWS ||
           trace_catalog_shape_count(frame->catalog) >= FRAME_SHAPES ||
           trace_catalog_lane_count(frame->catalog) >= FRAME_LANES ||
           trace_catalog_string_count(frame->catalog) >= FRAME_STRINGS;
}

int64_t frame_first_launch_ns(const struct frame *frame)
{
    const struct trace_shape *shapes = trace_catalog_shapes(frame->catalog);
    int64_t first_ns = INT64_MAX;
    for (size_t i = 0; i < frame->batch.launches.count; i++) {
        const struct trace_launch *launch = &frame->batch.launches.rows[i];
        int64_t ns = launch->call_ns != TRACE_UNKNOWN ? launch->call_ns : launch->start_ns;
        if (shapes[launch->shape].kind <= TRACE_GRAPH && ns != TRACE_UNKNOWN && ns < first_ns)
            first_ns = ns;
    }
    return first_ns == INT64_MAX ? TRACE_UNKNOWN : first_ns;
}

void frame_clear(struct frame *frame)
{
    trace_batch_clear(&frame->batch);
    trace_catalog_clear(frame->catalog);
    frame->is_last = false;
}

void loss_tally_add(struct loss_tally *tally, const struct trace_loss *loss)
{
    struct trace_loss *sum = &tally->by_reason[loss->reason];
    if (!sum->until_ns) {
        *sum = *loss;
        return;
    }
    sum->launches += loss->launches;
    if (loss->from_ns < sum->from_ns)
        sum->from_ns = loss->from_ns;
    if (loss->until_ns > sum->until_ns)
        sum->until_ns = loss->until_ns;
}

void frame_discard(struct frame *frame, enum trace_loss_reason reason, struct loss_tally *tally)
{
    const struct trace_batch *batch = &frame->batch;
    const struct trace_shape *shapes = trace_catalog_shapes(frame->catalog);
    for (size_t i = 0; i < batch->launches.count; i++) {
        const struct trace_launch *launch = &batch->launches.rows[i];
        uint32_t kind = shapes[launch->shape].kind;
        struct trace_loss loss = {
            .from_ns = launch->call_ns,
            .until_ns = launch->call_ns,
            .reason = reason,
            .launches = kind != TRACE_COPY && kind != TRACE_FILL,
        };
        loss_tally_add(tally, &loss);
    }
    for (size_t i = 0; i < batch->losses.count; i++)
        loss_tally_add(tally, &batch->losses.rows[i]);
    frame_clear(frame);
}

void frame_take_losses(struct frame *frame, struct loss_tally *tally)
{
    for (size_t reason = 0; reason < TRACE_LOSS_REASON_COUNT; reason++) {
        struct trace_loss *loss = &tally->by_reason[reason];
        if (loss->until_ns && trace_batch_add_losses(&frame->batch, loss, 1))
            *loss = (struct trace_loss){0};
    }
}
