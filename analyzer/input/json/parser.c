#include "analyzer/input/json/parser.h"

#include "analyzer/input/json/passages.h"
#include "analyzer/input/json/skipping.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* yajl reads a string that spans chunks from its start each time, so this bounds the work. */
#define MAX_TOKEN_BYTES (16 << 20)
#define MAX_OBJECT_BYTES (4 * MAX_TOKEN_BYTES) /* of its fields that are in use */

static struct tape *tape_of(struct json_parser *parser, int field)
{
    return field < FIELD_SCHEMA ? parser->tape : &parser->run;
}

static void add_item(struct json_parser *parser, const char *text, size_t length)
{
    const size_t longest_array = 100;
    struct tape *tape = tape_of(parser, parser->key->field);
    struct taped_field head = {parser->key->field, parser->array_length};

    if (head.length >= longest_array)
        return;
    *(char *)mempcpy(tape_extend(tape, length + 1), text, length) = ' ';
    parser->array_length = head.length += length + 1;
    memcpy(tape->bytes + tape->size - head.length - sizeof head, &head, sizeof head);
}

static int take_number(void *context, const char *text, size_t length)
{
    struct json_parser *parser = context;
    const struct json_key *key = parser->key;

    parser->has_advanced = true;
    if (!key || key->field == JSON_NO_FIELD)
        return true;
    if (parser->places[parser->depth] == PLACE_NUMBERS) {
        add_item(parser, text, length);
        return true;
    }
    fields_add(tape_of(parser, key->field), key->field, text, length);
    return true;
}

static int take_string(void *context, const unsigned char *text, size_t length)
{
    return take_number(context, (const char *)text, length);
}

static int take_key(void *context, const unsigned char *text, size_t length)
{
    struct json_parser *parser = context;

    parser->has_advanced = true;
    parser->key_end = (const char *)text + length + 1;
    parser->key =
        json_keys_find(parser->keys, parser->places[parser->depth], (const char *)text, length);
    if (!parser->opening)
        parser->opening = parser->key;
    return true;
}

static enum json_place inner_place(const struct json_parser *parser, bool is_object)
{
    switch (parser->places[parser->depth]) {
    case PLACE_OUTSIDE:
        return is_object ? PLACE_RUN : PLACE_EVENTS;
    case PLACE_EVENTS:
        return PLACE_EVENT;
    case PLACE_DEVICES:
        return PLACE_DEVICE;
    case PLACE_NUMBERS:
        return PLACE_IGNORED;
    default:
        return parser->key ? parser->key->place : PLACE_IGNORED;
    }
}

static bool enter(struct json_parser *parser, bool is_object)
{
    enum json_place place = inner_place(parser, is_object);

    if (parser->depth == JSON_MAX_DEPTH)
        return importer_fail(parser->importer, "is nested deeper than the limit of %d",
                             JSON_MAX_DEPTH);
    if (is_object != json_place_is_object(place))
        place = PLACE_IGNORED;
    if (place == PLACE_NUMBERS) {
        fields_add(tape_of(parser, parser->key->field), parser->key->field, "", 0);
        parser->array_length = 0;
    } else {
        parser->key = NULL;
    }
    parser->has_events |= place == PLACE_EVENTS;
    parser->places[++parser->depth] = place;
    if (place == PLACE_EVENT) {
        parser->event_depth = parser->depth;
        parser->opening = NULL;
    }
    return true;
}

static int enter_object(void *context)
{
    return enter(context, true);
}

static int enter_array(void *context)
{
    return enter(context, false);
}

static void end_object(struct json_parser *parser, enum json_part part)
{
    fields_end_object(parser->tape, part);
    parser->whole_size = parser->tape->size;
}

static int leave(void *context)
{
    struct json_parser *parser = context;

    parser->has_advanced = true;
    parser->key = NULL;
    parser->is_between_events = parser->depth == parser->event_depth;
    if (parser->is_between_events) {
        end_object(parser, JSON_EVENT);
        parser->event_depth = 0;
    } else if (parser->places[parser->depth] == PLACE_DEVICE) {
        end_object(parser, JSON_DEVICE);
    }
    parser->depth--;
    return true;
}

static void start_json(struct json_parser *parser)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = take_number,
        .yajl_string = take_string,
        .yajl_start_map = enter_object,
        .yajl_map_key = take_key,
        .yajl_end_map = leave,
        .yajl_start_array = enter_array,
        .yajl_end_array = leave,
    };

    parser->json = yajl_alloc(&callbacks, NULL, parser);
    parser->depth = 0;
    yajl_config(parser->json, yajl_dont_validate_strings, 1); /* a name may hold any bytes */
}

/* An error in an event whose category is known costs only the rest of that event. */
static void take_syntax_error(struct json_parser *parser, uint64_t offset)
{
    char *cause = (char *)yajl_get_error(parser->json, false, NULL, 0);

    snprintf(parser->syntax_error, sizeof parser->syntax_error,
             "is not valid JSON at byte %" PRIu64 ": %.*s", offset, (int)strcspn(cause, "\n"),
             cause);
    yajl_free_error(parser->json, (unsigned char *)cause);
    parser->is_lost =
        parser->event_depth && fields_have(parser->tape, parser->whole_size, FIELD_CATEGORY);
    parser->matched = 0;
    if (parser->is_lost)
        end_object(parser, JSON_BROKEN_EVENT);
    else
        importer_fail(parser->importer, "%s", parser->syntax_error);
}

/* Skips to the next event, taken to open as the broken one did, and starts anew from there. Returns
 * how many bytes that took. */
static size_t find_next_event(struct json_parser *parser, const unsigned char *bytes, size_t size)
{
    char opening[64];
    size_t at = 0, length = snprintf(opening, sizeof opening, "{\"%s\"", parser->opening->text);

    for (; at < size && parser->matched < length; at++)
        if (bytes[at] == (unsigned char)opening[parser->matched])
            parser->matched++;
        else if (parser->matched != 1 || !isspace(bytes[at]))
            parser->matched = bytes[at] == '{';
    if (parser->matched == length) {
        const char *list = parser->event_depth > 2 ? "{\"traceEvents\":[" : "[";

        yajl_free(parser->json);
        start_json(parser);
        yajl_parse(parser->json, (const unsigned char *)list, strlen(list));
        yajl_parse(parser->json, (const unsigned char *)opening, length);
        parser->is_lost = false;
    }
    return at;
}

static void parse_bytes(struct json_parser *parser, const unsigned char *chunk, size_t size)
{
    for (size_t at = 0; at < size && !parser->importer->failed;) {
        if (parser->is_lost) {
            at += find_next_event(parser, chunk + at, size - at);
        } else if (yajl_parse(parser->json, chunk + at, size - at) == yajl_status_ok) {
            at = size;
        } else {
            at += yajl_get_bytes_consumed(parser->json);
            take_syntax_error(parser, parser->offset + at);
        }
    }
    parser->offset += size;
}

void json_parser_start(struct json_parser *parser)
{
    parser->places[0] = PLACE_OUTSIDE;
    start_json(parser);
}

void json_parser_start_midway(struct json_parser *parser)
{
    const char *after_event = "[0 ";

    json_parser_start(parser);
    parser->places[++parser->depth] = PLACE_OUTSIDE; /* as deep as in the outermost object */
    yajl_parse(parser->json, (const unsigned char *)after_event, strlen(after_event));
}

void json_parser_free(struct json_parser *parser)
{
    yajl_free(parser->json);
    free(parser->run.bytes);
}

/* The last byte goes in alone, to see whether it ends an event. */
static void parse_text(struct json_parser *parser, const char *text, const char *end)
{
    if (text == end)
        return;
    parse_bytes(parser, (const unsigned char *)text, end - 1 - text);
    parser->is_between_events = false;
    parse_bytes(parser, (const unsigned char *)end - 1, 1);
}

/* Returns whether the last byte ended a key of an event that has opened, or of its arguments. */
static bool parse_to_key(struct json_parser *parser, const char *text, const char *end)
{
    parser->key_end = NULL;
    parse_bytes(parser, (const unsigned char *)text, end - text);

    enum json_place place = parser->places[parser->depth];
    return parser->key_end == end && parser->opening &&
           (place == PLACE_EVENT || place == PLACE_ARGUMENTS);
}

/* In the memo, the fields of a passage follow this. */
struct passage_head {
    enum json_place place;
    const struct json_key *last_key;
};

/* A passage that leads from one key to another of the same event and place leaves yajl as it found
 * it. So yajl need not see it again. */
static void learn_passage(struct json_parser *parser, struct tape *known,
                          struct json_passage passage)
{
    enum json_place place = parser->places[parser->depth];
    size_t first = parser->tape->size, whole_size = parser->whole_size;

    if (!parse_to_key(parser, passage.after_key, passage.end) || !known || known->size ||
        parser->whole_size != whole_size || parser->places[parser->depth] != place)
        return;
    tape_add(known, &(struct passage_head){place, parser->key}, sizeof(struct passage_head));
    tape_add(known, parser->tape->bytes + first, parser->tape->size - first);
}

static bool recall_passage(struct json_parser *parser, const struct tape *known)
{
    const struct passage_head *head = known ? (const struct passage_head *)known->bytes : NULL;

    if (!head || head->place != parser->places[parser->depth])
        return false;
    tape_add(parser->tape, head + 1, known->size - sizeof *head);
    parser->key = head->last_key;
    return true;
}

/* This and the next return where the text that is left begins. */
static const char *parse_passage(struct json_parser *parser, struct memo *memo, const char *text,
                                 struct json_passage passage)
{
    if (!passage.begin)
        return text;
    if (!parse_to_key(parser, text, passage.after_key))
        return passage.after_key;

    struct tape *known = memo_find(memo, passage.begin, passage.end - passage.begin);
    if (recall_passage(parser, known))
        parser->offset += passage.end - passage.after_key;
    else
        learn_passage(parser, known, passage);
    return passage.end;
}

static const char *parse_wanted(struct json_parser *parser, struct memo *memo, const char *text,
                                const char *end)
{
    struct json_seam seam = json_seam_next(text, end), next;

    for (; seam.begin; seam = next) {
        struct json_opening opening;

        next = json_seam_next(seam.begin + 1, end);
        if (!seam.end || !next.end)
            continue;

        const char *rest = json_opening_read(&opening, seam.begin, end);
        if (parser->wants(&opening)) {
            text = parse_passage(parser, memo, text,
                                 json_passage_before_time(seam.begin, rest, next.end));
            text = parse_passage(parser, memo, text,
                                 json_passage_after_correlation(MAX(text, rest), next.end));
            continue;
        }
        parse_text(parser, text, seam.end);
        text = parser->is_between_events ? next.end : seam.end;
        parser->offset += text - seam.end;
        parser->has_advanced |= parser->is_between_events;
    }
    return text;
}

void json_parser_feed(struct json_parser *parser, struct chunk *chunk)
{
    const char *text = chunk->bytes, *end = text + chunk->size;

    parser->has_advanced = false;
    parse_text(parser, parser->wants ? parse_wanted(parser, &chunk->memo, text, end) : text, end);
    parser->token_bytes = parser->has_advanced ? 0 : parser->token_bytes + chunk->size;
    if (parser->token_bytes >= MAX_TOKEN_BYTES)
        importer_fail(parser->importer, "has a value longer than the limit of %d MiB",
                      MAX_TOKEN_BYTES >> 20);
    if (parser->tape->size + parser->run.size >= MAX_OBJECT_BYTES)
        importer_fail(parser->importer, "has an object longer than the limit of %d MiB",
                      MAX_OBJECT_BYTES >> 20);
}

void json_parser_forget(struct json_parser *parser)
{
    struct tape *tape = parser->tape;

    tape->size -= parser->whole_size;
    if (parser->whole_size)
        memmove(tape->bytes, tape->bytes + parser->whole_size, tape->size);
    parser->whole_size = 0;
}

void json_parser_finish(struct json_parser *parser)
{
    if (parser->is_lost)
        importer_fail(parser->importer, "%s", parser->syntax_error);
    if (!parser->importer->failed && yajl_complete_parse(parser->json) != yajl_status_ok)
        importer_fail(parser->importer, "ends in the middle of its JSON: it was cut short");
}
