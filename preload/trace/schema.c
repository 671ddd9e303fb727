#include "preload/trace/schema.h"

#include "preload/trace/limits.h"

/* Each table defines ROW as its record. */
#define FIELD(member, kind, least, most)                                                    \
    {                                                                                       \
        offsetof(ROW, member), sizeof(((ROW *)0)->member), TRACE_FIELD_##kind, least, most, \
            #member                                                                         \
    }
#define BITS(member) FIELD(member, BITS, 0, 0)
#define STRING(member) FIELD(member, STRING, 0, 0)
#define BELOW(member, count) FIELD(member, RANGE, 0, (count)-1)
#define TIME(member) FIELD(member, OPTIONAL, -TRACE_MAX_TIME_NS, TRACE_MAX_TIME_NS)
#define AMOUNT(member) FIELD(member, OPTIONAL, 0, TRACE_MAX_TIME_NS)

#define ROW struct trace_shape
static const struct trace_field shape_fields[] = {
    STRING(name),
    BELOW(kind, TRACE_KIND_COUNT),
    BITS(grid[0]),
    BITS(grid[1]),
    BITS(grid[2]),
    BITS(block[0]),
    BITS(block[1]),
    BITS(block[2]),
    BITS(shared_bytes),
    BITS(blocks_per_sm),
    BITS(bytes),
    BITS(code.hash),
    BITS(code.options_hash),
    BITS(code.registers),
    BITS(code.local_bytes),
    BITS(code.toolkit),
    BITS(code.architecture),
    BITS(code.flags),
    BITS(code.ptx_target),
};
#undef ROW

#define ROW struct trace_lane
static const struct trace_field lane_fields[] = {
    BELOW(device, TRACE_MAX_DEVICES), BITS(stream), BITS(thread), STRING(range),
    BELOW(timer, TRACE_TIMER_COUNT),  BITS(flags),
};
#undef ROW

#define ROW struct trace_site
static const struct trace_field site_fields[] = {BITS(shape), BITS(lane), BITS(track), BITS(known)};
#undef ROW

#define ROW struct trace_gpu_sample
static const struct trace_field gpu_sample_fields[] = {
    TIME(time_ns),
    BELOW(device, TRACE_MAX_DEVICES),
    AMOUNT(sm_mhz),
    AMOUNT(mem_mhz),
    FIELD(temp_c, OPTIONAL, INT32_MIN, INT32_MAX),
    AMOUNT(power_mw),
    BITS(reasons),
    AMOUNT(processes),
};
#undef ROW

#define ROW struct trace_host_sample
static const struct trace_field host_sample_fields[] = {
    TIME(time_ns), BITS(thread), AMOUNT(cpu_ns), AMOUNT(run_queue_ns), AMOUNT(throttled_ns),
};
#undef ROW

#define ROW struct trace_span
static const struct trace_field span_fields[] = {
    TIME(time_ns),
    FIELD(duration_ns, OPTIONAL, 0, TRACE_MAX_DURATION_NS),
    BELOW(kind, TRACE_SPAN_KIND_COUNT),
    BITS(thread),
    STRING(text),
};
#undef ROW

#define ROW struct trace_stack_frame
static const struct trace_field stack_frame_fields[] = {
    TIME(call_ns), BITS(thread),   STRING(kernel),   AMOUNT(stall_ns),
    AMOUNT(depth), STRING(module), STRING(build_id), BITS(offset),
};
#undef ROW

#define ROW struct trace_loss
static const struct trace_field loss_fields[] = {
    TIME(from_ns),
    TIME(until_ns),
    BELOW(reason, TRACE_LOSS_REASON_COUNT),
    FIELD(launches, OPTIONAL, 0, TRACE_MAX_LOST_LAUNCHES),
};
#undef ROW

#define ROW struct trace_fact
static const struct trace_field fact_fields[] = {
    FIELD(device, RANGE, TRACE_WHOLE_RUN, TRACE_MAX_DEVICES - 1),
    STRING(key),
    STRING(value),
};
#undef ROW

#define ROW struct trace_activity
static const struct trace_field activity_fields[] = {
    TIME(time_ns),
    FIELD(duration_ns, RANGE, 0, TRACE_MAX_DURATION_NS),
    FIELD(busy_ns, RANGE, 0, TRACE_MAX_DURATION_NS),
    FIELD(count, RANGE, 0, UINT32_MAX),
    BELOW(kind, TRACE_ACTIVITY_KIND_COUNT),
    BITS(thread),
    STRING(name),
    TIME(stack_ns),
};
#undef ROW

#define ROW struct trace_arguments
static const struct trace_field arguments_fields[] = {
    TIME(time_ns),
    FIELD(duration_ns, RANGE, 0, TRACE_MAX_DURATION_NS),
    BELOW(kind, TRACE_ARGUMENTS_KIND_COUNT),
    STRING(kernel),
    BITS(blocks),
    FIELD(samples, RANGE, 0, UINT32_MAX),
    BITS(numbers),
    BITS(addresses),
};
#undef ROW

#define ROW struct trace_failure
static const struct trace_field failure_fields[] = {
    TIME(time_ns),
    FIELD(duration_ns, RANGE, 0, TRACE_MAX_DURATION_NS),
    FIELD(count, RANGE, 1, UINT32_MAX),
    BELOW(kind, TRACE_KIND_COUNT),
    BITS(thread),
    STRING(kernel),
    STRING(error),
    TIME(stack_ns),
};
#undef ROW

#define ROW struct trace_node_sample
static const struct trace_field node_sample_fields[] = {
    TIME(time_ns),  FIELD(duration_ns, RANGE, 0, TRACE_MAX_DURATION_NS),
    STRING(graph),  FIELD(place, RANGE, 0, UINT32_MAX),
    STRING(kernel),
};
#undef ROW

#define GROWN_SCHEMA(row, fields, later_count)                                  \
    {                                                                           \
        sizeof(row), (fields), sizeof(fields) / sizeof *(fields), (later_count) \
    }
#define SCHEMA(row, fields) GROWN_SCHEMA(row, fields, 0)

const struct trace_schema trace_schemas[TRACE_TABLE_COUNT] = {
    [TRACE_TABLE_shapes] = GROWN_SCHEMA(struct trace_shape, shape_fields, 2),
    [TRACE_TABLE_lanes] = SCHEMA(struct trace_lane, lane_fields),
    [TRACE_TABLE_sites] = SCHEMA(struct trace_site, site_fields),
    [TRACE_TABLE_gpu_samples] = SCHEMA(struct trace_gpu_sample, gpu_sample_fields),
    [TRACE_TABLE_host_samples] = SCHEMA(struct trace_host_sample, host_sample_fields),
    [TRACE_TABLE_spans] = SCHEMA(struct trace_span, span_fields),
    [TRACE_TABLE_stack_frames] = SCHEMA(struct trace_stack_frame, stack_frame_fields),
    [TRACE_TABLE_losses] = SCHEMA(struct trace_loss, loss_fields),
    [TRACE_TABLE_facts] = SCHEMA(struct trace_fact, fact_fields),
    [TRACE_TABLE_activities] = SCHEMA(struct trace_activity, activity_fields),
    [TRACE_TABLE_arguments] = SCHEMA(struct trace_arguments, arguments_fields),
    [TRACE_TABLE_failures] = SCHEMA(struct trace_failure, failure_fields),
    [TRACE_TABLE_node_samples] = SCHEMA(struct trace_node_sample, node_sample_fields),
};

bool trace_schema_allows(const struct trace_schema *schema, const void *row)
{
    for (unsigned i = 0; i < schema->field_count; i++) {
        const struct trace_field *field = &schema->fields[i];
        if (field->type != TRACE_FIELD_RANGE && field->type != TRACE_FIELD_OPTIONAL)
            continue;
        int64_t value = trace_field_get(field, row);
        bool unknown = field->type == TRACE_FIELD_OPTIONAL && value == TRACE_UNKNOWN;
        if (!unknown && (value < field->min || value > field->max))
            return false;
    }
    return true;
}
