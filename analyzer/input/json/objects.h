/* Streams a profile's JSON as a run of flat objects, with only the fields in use. */
#ifndef KWATCH_INPUT_JSON_OBJECTS_H
#define KWATCH_INPUT_JSON_OBJECTS_H

#include "analyzer/input/importer.h"

#include <string.h>

enum json_part {
    JSON_EVENT,        /* an item of traceEvents or of a bare list, with its args */
    JSON_BROKEN_EVENT, /* one with a category that turned out invalid, as far as it was read */
    JSON_DEVICE,       /* an item of deviceProperties */
    JSON_RUN,          /* the outermost object, with its distributedInfo; it comes last */
};

enum json_field {
    /* Of an event. */
    FIELD_PHASE,
    FIELD_CATEGORY,
    FIELD_NAME,
    FIELD_PID,
    FIELD_TID,
    FIELD_TIME,
    FIELD_DURATION,
    FIELD_CORRELATION,
    FIELD_DEVICE,
    FIELD_STREAM,
    FIELD_REGISTERS,
    FIELD_SHARED,
    FIELD_GRID,
    FIELD_BLOCK,
    FIELD_BYTES,
    /* Of an event of ONNX Runtime. */
    FIELD_GRID_X,
    FIELD_GRID_Y,
    FIELD_GRID_Z,
    FIELD_BLOCK_X,
    FIELD_BLOCK_Y,
    FIELD_BLOCK_Z,
    FIELD_OUTPUT_SIZE,
    /* Of an inference of trtexec. */
    FIELD_INPUT_START,
    FIELD_INPUT_DURATION,
    FIELD_COMPUTE_START,
    FIELD_COMPUTE_DURATION,
    FIELD_OUTPUT_START,
    FIELD_OUTPUT_DURATION,
    /* Of a device, with FIELD_DEVICE and FIELD_NAME. */
    FIELD_MEMORY,
    FIELD_MAJOR,
    FIELD_MINOR,
    FIELD_WARP_SIZE,
    FIELD_SM_COUNT,
    FIELD_THREADS_PER_SM,
    FIELD_REGISTERS_PER_SM,
    FIELD_SHARED_PER_SM,
    /* Of the run. */
    FIELD_SCHEMA,
    FIELD_BASE_TIME,
    FIELD_HOST,
    FIELD_CUDA_RUNTIME,
    FIELD_CUDA_DRIVER,
    FIELD_RANK,
    FIELD_RANKS,
    FIELD_COUNT
};

/* Strings and numbers alike are text, not terminated, and empty if absent. The items of an array
 * have a space after each. */
struct json_value {
    const char *text;
    size_t length;
};

/* In any letter case. */
static inline bool json_value_is(const struct json_value *value, const char *word)
{
    return value->length == strlen(word) && (!memcmp(value->text, word, strlen(word)) ||
                                             !strncasecmp(value->text, word, value->length));
}

/* TRACE_UNKNOWN if it is no number. */
int64_t json_value_scaled(const struct json_value *value, uint32_t factor);

/* The number that a value ends with, since old files call a track "stream 7". 0 if none. */
uint32_t json_value_count(const struct json_value *value);

/* `values` is indexed by field, and only those of the part are meaningful. */
typedef void json_taker(void *context, enum json_part part, const struct json_value *values);

/* The first fields of an event, as far as it has them in this order. The others are empty. */
struct json_opening {
    struct json_value phase, category, name;
};

/* False if such an event is sure to be of no use. It is called on any thread. */
typedef bool json_filter(const struct json_opening *opening);

struct json_tool {
    json_taker *take;
    json_filter *wants; /* NULL takes all */
};

/* Goes through the importer's file. Fails if it has no list of events. */
void json_objects_read(struct importer *importer, const struct json_tool *tool, void *context);

/* Where the JSON starts, after a byte order mark and white space. */
const char *json_text_start(const char *head);

#endif
