/* Follows a profile's JSON through yajl, and writes the fields in use to a tape (fields.h). */
#ifndef KWATCH_INPUT_JSON_PARSER_H
#define KWATCH_INPUT_JSON_PARSER_H

#include "analyzer/input/chunks.h"
#include "analyzer/input/json/fields.h"
#include "analyzer/input/json/keys.h"

#include <yajl/yajl_parse.h>

#define JSON_MAX_DEPTH 64 /* profiles go to about 7 */

struct json_parser {
    struct importer *importer; /* failures go there */
    const struct json_keys *keys;
    json_filter *wants; /* or NULL */
    struct tape *tape;  /* gets events and devices, each with its end */

    /* Set while parsing. */
    struct tape run;   /* the fields of the outermost object */
    size_t whole_size; /* the part of the tape before the object that is open */
    uint64_t offset;
    bool has_events;
    bool is_between_events; /* the last byte ended one */

    yajl_handle json;
    int depth;
    enum json_place places[JSON_MAX_DEPTH + 1];
    const struct json_key *key; /* the last one, if it is in use */
    const char *key_end;        /* just after that key, in use or not, if yajl did not copy it */
    size_t array_length;        /* of the last field on its tape, while that is an open array */
    bool has_advanced;          /* past a token, in this chunk */
    uint64_t token_bytes;

    int event_depth;                /* of the event that is open, or 0 */
    const struct json_key *opening; /* that event's first key that is in use */
    bool is_lost;                   /* in a broken event, and looking for the next */
    size_t matched;                 /* bytes of the {"key" with which that one would open */
    char syntax_error[200];
};

/* Both take one that has its first four members, and is otherwise all zeros. The second begins
 * as if it had just read an event. */
void json_parser_start(struct json_parser *parser);
void json_parser_start_midway(struct json_parser *parser);
void json_parser_free(struct json_parser *parser);

void json_parser_feed(struct json_parser *parser, struct chunk *chunk);

/* Takes the whole objects off the tape. */
void json_parser_forget(struct json_parser *parser);

/* Fails unless the JSON is complete. */
void json_parser_finish(struct json_parser *parser);

#endif
