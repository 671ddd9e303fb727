/* What the JSON of one tool means. */
#ifndef KWATCH_INPUT_JSON_TOOL_H
#define KWATCH_INPUT_JSON_TOOL_H

#include "analyzer/input/json/objects.h"
#include "analyzer/input/profile.h"

#define NS_PER_US 1000

struct json_reader {
    struct importer importer;
    struct profile *profile;
    enum trace_timer timer;
    bool has_known_event; /* one that proves the tool to be what it was taken for */
    bool has_broken_event;
    int64_t last_end_ns; /* of trtexec's inferences */
};

/* Each is a json_taker, whose context is the reader. */
json_taker onnx_runtime_take, pytorch_take, trtexec_take;
json_filter pytorch_wants;

#endif
