/* Streams the JSON of a PyTorch profile as a run of flat objects, with only the fields in use. */
#ifndef KWATCH_INPUT_PYTORCH_OBJECTS_H
#define KWATCH_INPUT_PYTORCH_OBJECTS_H

#include "analyzer/input/importer.h"

enum pytorch_part {
    PYTORCH_EVENT,  /* an item of traceEvents, with its args */
    PYTORCH_DEVICE, /* an item of deviceProperties */
    PYTORCH_RUN,    /* the outermost object, with its distributedInfo; it comes last */
};

enum pytorch_field {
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
struct pytorch_value {
    char *text;
    size_t length, capacity;
};

/* `values` is indexed by field, and only those of the part are meaningful. */
typedef void pytorch_taker(void *context, enum pytorch_part part,
                           const struct pytorch_value *values);

/* Goes through the importer's file. Fails if it has no list of events. */
void pytorch_objects_read(struct importer *importer, pytorch_taker *take, void *context);

/* Where the JSON starts, after a byte order mark and white space. */
const char *pytorch_json_start(const char *head);

#endif
