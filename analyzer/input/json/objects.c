#include "analyzer/input/json/objects.h"

#include "analyzer/input/decimal.h"
#include "analyzer/input/json/parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    struct importer *importer;
    const struct json_tool *tool;
    void *context;
    struct json_keys keys;
    struct json_parser parser;
};

/* After the first brace of "}, {". */
static size_t cut_after_event(const char *bytes, size_t size)
{
    const char *marks = "{,}"; /* backwards */
    size_t matched = 0;

    for (size_t at = size; at > 0; at--) {
        char byte = bytes[at - 1];

        if (!isspace((unsigned char)byte))
            matched = byte == marks[matched] ? matched + 1 : byte == marks[0];
        if (!marks[matched])
            return at;
    }
    return 0;
}

static bool parse_ahead(const void *context, struct chunk *chunk)
{
    const struct reading *reading = context;
    struct error error; /* which the reader will meet again, and knows the place of */
    struct importer importer = {.file = reading->importer->file, .error = &error};
    struct json_parser parser = {.importer = &importer,
                                 .keys = &reading->keys,
                                 .wants = reading->tool->wants,
                                 .tape = &chunk->tape};

    json_parser_start_midway(&parser);
    json_parser_feed(&parser, chunk);
    json_parser_free(&parser);
    return parser.is_between_events && !importer.failed && !*parser.syntax_error;
}

static void replay(const struct reading *reading, const char *tape, size_t size)
{
    struct json_value values[FIELD_COUNT];
    uint64_t filled = 0;

    _Static_assert(FIELD_COUNT <= 64, "each field has a bit");
    for (int field = 0; field < FIELD_COUNT; field++)
        values[field] = (struct json_value){"", 0};
    for (size_t at = 0; at < size && !reading->importer->failed;) {
        struct taped_field head;

        memcpy(&head, tape + at, sizeof head);
        at += sizeof head;
        if (head.field < FIELD_COUNT) {
            values[head.field] = (struct json_value){tape + at, head.length};
            filled |= (uint64_t)1 << head.field;
            at += head.length;
            continue;
        }
        reading->tool->take(reading->context, head.field - FIELD_COUNT, values);
        for (; filled; filled &= filled - 1)
            values[__builtin_ctzll(filled)].length = 0;
    }
}

/* The parser is ahead of the tool, whose failure at an earlier place must be the one that is told.
 */
static void pass_on_failure(const struct reading *reading)
{
    const struct importer *failure = reading->parser.importer;

    if (failure->failed && !reading->importer->failed) {
        *reading->importer->error = *failure->error;
        reading->importer->failed = true;
    }
}

static bool take_chunk(void *context, struct chunk *chunk)
{
    struct reading *reading = context;
    struct json_parser *parser = &reading->parser;

    if (chunk->has_tape && parser->is_between_events) {
        replay(reading, chunk->tape.bytes, chunk->tape.size);
        parser->offset += chunk->size;
    } else {
        json_parser_feed(parser, chunk);
        replay(reading, parser->tape->bytes, parser->whole_size);
        json_parser_forget(parser);
        pass_on_failure(reading);
    }
    return !reading->importer->failed;
}

void json_objects_read(struct importer *importer, const struct json_tool *tool, void *context)
{
    static const struct chunk_reader reader = {cut_after_event, parse_ahead, take_chunk};
    struct reading reading = {.importer = importer, .tool = tool, .context = context};
    struct json_parser *parser = &reading.parser;
    struct error error;
    struct importer failure = {.file = importer->file, .error = &error};
    struct tape tape = {0};
    size_t head_size;
    const char *head = byte_stream_head(importer->file->bytes, &head_size);

    json_keys_init(&reading.keys);
    *parser = (struct json_parser){
        .importer = &failure, .keys = &reading.keys, .wants = tool->wants, .tape = &tape};
    json_parser_start(parser);
    parser->offset = json_text_start(head) - head;
    byte_stream_skip_head(importer->file->bytes, parser->offset);
    chunks_read(importer, &reader, &reading);
    json_parser_finish(parser);
    pass_on_failure(&reading);
    if (!parser->has_events)
        importer_fail(importer, "is JSON, but not a PyTorch profile: it has no traceEvents");
    fields_end_object(&parser->run, JSON_RUN);
    replay(&reading, parser->run.bytes, parser->run.size);
    json_parser_free(parser);
    free(tape.bytes);
}

int64_t json_value_scaled(const struct json_value *value, uint32_t factor)
{
    int64_t number;

    return decimal_parse(value->text, value->length, factor, &number) ? number : TRACE_UNKNOWN;
}

uint32_t json_value_count(const struct json_value *value)
{
    size_t start = value->length;
    int64_t number = 0;

    if (!value->length || decimal_parse(value->text, value->length, 1, &number))
        return number;
    while (start && isdigit((unsigned char)value->text[start - 1]))
        start--;
    decimal_parse(value->text + start, value->length - start, 1, &number);
    return number;
}

const char *json_text_start(const char *head)
{
    const char *mark = "\xef\xbb\xbf";

    if (!strncmp(head, mark, strlen(mark)))
        head += strlen(mark);
    return head + strspn(head, " \t\r\n");
}
