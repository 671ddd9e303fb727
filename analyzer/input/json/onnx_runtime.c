/* What ONNX Runtime writes under SessionOptions.enable_profiling. Every build times its operators,
 * on the host. One with GPU profiling adds the kernels, which then take their place. */
#include "analyzer/base/text.h"
#include "analyzer/input/json/tool.h"

#include <string.h>

#define OPERATOR_SUFFIX "_kernel_time"

static void add_work(struct json_reader *reader, const struct json_value *event, uint32_t stream,
                     const struct trace_shape *shape)
{
    struct profile_work work = {
        .correlation = PROFILE_NO_CORRELATION,
        .start_ns = json_value_scaled(&event[FIELD_TIME], NS_PER_US),
        .duration_ns = json_value_scaled(&event[FIELD_DURATION], NS_PER_US),
        .stream = stream,
    };

    profile_add_work(reader->profile, &work, shape);
}

/* CUDA's copies are called MemcpyHostToDevice, and ROCm's CopyHostToDevice. */
static void take_kernel(struct json_reader *reader, const struct json_value *event)
{
    const struct json_value *name = &event[FIELD_NAME];
    struct importer *importer = &reader->importer;
    struct trace_shape shape = {0};
    bool has_grid = json_value_scaled(&event[FIELD_GRID_X], 1) > 0;

    if (!reader->has_known_event)
        profile_drop_work(reader->profile);
    reader->has_known_event = true;
    if (!has_grid && (text_begins_with(name->text, name->length, "Memcpy") ||
                      text_begins_with(name->text, name->length, "Copy"))) {
        shape.kind = TRACE_COPY;
        shape.name = importer_copy_name(importer, name->text, name->length, false);
    } else {
        shape.name = importer_string(importer, name->text, name->length);
    }
    for (int axis = 0; has_grid && axis < 3; axis++) {
        shape.grid[axis] = json_value_count(&event[FIELD_GRID_X + axis]);
        shape.block[axis] = json_value_count(&event[FIELD_BLOCK_X + axis]);
    }
    add_work(reader, event, json_value_count(&event[FIELD_STREAM]), &shape);
}

/* The size of its output stands in for a grid, so that sizes are judged apart. */
static void take_operator(struct json_reader *reader, const struct json_value *event)
{
    const struct json_value *name = &event[FIELD_NAME];
    size_t length = name->length - strlen(OPERATOR_SUFFIX);
    uint32_t size = json_value_count(&event[FIELD_OUTPUT_SIZE]);

    if (length > name->length ||
        memcmp(name->text + length, OPERATOR_SUFFIX, name->length - length) != 0)
        return;

    struct trace_shape shape = {
        .name = importer_string(&reader->importer, name->text, length),
        .grid = {size, size > 0, size > 0},
    };
    add_work(reader, event, json_value_count(&event[FIELD_TID]), &shape);
}

void onnx_runtime_take(void *context, enum json_part part, const struct json_value *event)
{
    struct json_reader *reader = context;

    if (part == JSON_BROKEN_EVENT) /* its name comes after its times */
        part = JSON_EVENT;
    if (part == JSON_EVENT && json_value_is(&event[FIELD_CATEGORY], "Kernel"))
        take_kernel(reader, event);
    if (reader->has_known_event)
        return;
    if (part == JSON_EVENT && json_value_is(&event[FIELD_CATEGORY], "Node"))
        take_operator(reader, event);
    if (part == JSON_RUN)
        importer_note(&reader->importer, "operators",
                      "This profile has no GPU kernels, so the launches are ONNX Runtime's "
                      "operators, as the host timed them. On a GPU that can be only the time to "
                      "queue the work: record with `kwatch run` to see the kernels.");
}
