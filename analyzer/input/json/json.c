#include "analyzer/input/json/json.h"

#include "analyzer/input/json/tool.h"

#include <string.h>

/* The first whose mark is in the file's head reads it. */
static const struct {
    const char *mark;
    struct json_tool tool;
} tools[] = {
    {"\"startComputeMs\"", {.take = trtexec_take}},
    {"\"session_initialization\"", {.take = onnx_runtime_take}},
    {"\"op_name\"", {.take = onnx_runtime_take}},
    {"", {pytorch_take, pytorch_wants}},
};

static bool read_events(const struct input_file *file, struct error *error)
{
    struct json_reader reader = {.importer = {.file = file, .error = error}};
    size_t size, tool = 0;
    const char *head = byte_stream_head(file->bytes, &size);

    if (strstr(head, "\"traceEvents\"")) /* the others write a bare list */
        tool = COUNT_OF(tools) - 1;
    while (!strstr(head, tools[tool].mark))
        tool++;
    reader.profile = profile_new(&reader.importer);
    json_objects_read(&reader.importer, &tools[tool].tool, &reader);
    profile_finish(reader.profile, reader.timer);
    profile_free(reader.profile);
    return importer_finish(&reader.importer);
}

/* An object a line is a log. */
static bool is_json_lines(const char *start)
{
    const char *end = start + strcspn(start, "\r\n");

    return *start == '{' && end[-1] == '}' && *json_text_start(end) == '{';
}

/* A CSV's title can start with a bracket too. A profile with other text before it is no log, and is
 * taken for the sake of the message. */
static bool is_json(const char *head, size_t size)
{
    const char *start = json_text_start(head);
    const char *object = strchr(head, '{');

    (void)size;
    if (object && (strstr(object, "\"startComputeMs\"") || strstr(object, "\"traceEvents\"") ||
                   strstr(object, "\"ph\"")))
        return true;
    return (*start == '{' || *start == '[') && strchr("\"{[]}", *json_text_start(start + 1)) &&
           !is_json_lines(start);
}

const struct input_format json_format = {is_json, read_events};
