/* The tables of a frame, and how their columns map to records. Ids and the order of columns are
 * part of the format: add at the end only, and to docs/format.md too. */
#ifndef KWATCH_TRACE_SCHEMA_H
#define KWATCH_TRACE_SCHEMA_H

#include "preload/trace/records.h"

#include <stdbool.h>

/* Those that a batch holds are named after its members. */
enum trace_table_id {
    TRACE_TABLE_string_lengths,
    TRACE_TABLE_text,
    TRACE_TABLE_shapes,
    TRACE_TABLE_lanes,
    TRACE_TABLE_sites,
    TRACE_TABLE_launches,
    TRACE_TABLE_gpu_samples,
    TRACE_TABLE_host_samples,
    TRACE_TABLE_spans,
    TRACE_TABLE_stack_frames,
    TRACE_TABLE_losses,
    TRACE_TABLE_facts,
    TRACE_TABLE_activities,
    TRACE_TABLE_arguments,
    TRACE_TABLE_failures,
    TRACE_TABLE_node_samples,
    TRACE_TABLE_COUNT
};

enum trace_known {
    TRACE_KNOWN_CALL = 1,
    TRACE_KNOWN_START = 2,
    TRACE_KNOWN_DURATION = 4,
};

/* What the launches of a frame have in common with many others. */
struct trace_site {
    uint32_t shape;
    uint32_t lane;
    uint32_t track; /* one number for each device and stream, less than the number of sites */
    uint32_t known; /* enum trace_known */
};

enum trace_field_type {
    TRACE_FIELD_BITS,     /* any value */
    TRACE_FIELD_STRING,   /* an id */
    TRACE_FIELD_RANGE,    /* from min to max */
    TRACE_FIELD_OPTIONAL, /* the same, or TRACE_UNKNOWN */
};

struct trace_field {
    size_t offset, size;
    enum trace_field_type type;
    int64_t min, max;
    const char *name;
};

struct trace_schema {
    size_t row_size;
    const struct trace_field *fields;
    unsigned field_count;
    unsigned later_count; /* of the last fields, which older traces lack: they then read as 0 */
};

/* Empty for strings and launches, which have encodings of their own. */
extern const struct trace_schema trace_schemas[TRACE_TABLE_COUNT];

bool trace_schema_allows(const struct trace_schema *schema, const void *row);

static inline uint64_t trace_field_get(const struct trace_field *field, const void *row)
{
    const void *at = (const char *)row + field->offset;
    return field->size == sizeof(uint32_t) ? *(const uint32_t *)at : *(const uint64_t *)at;
}

static inline void trace_field_set(const struct trace_field *field, void *row, uint64_t value)
{
    void *at = (char *)row + field->offset;

    if (field->size == sizeof(uint32_t))
        *(uint32_t *)at = value;
    else
        *(uint64_t *)at = value;
}

#endif
