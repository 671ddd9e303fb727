/* The fields of flat objects, as they lie on a tape. */
#ifndef KWATCH_INPUT_JSON_FIELDS_H
#define KWATCH_INPUT_JSON_FIELDS_H

#include "analyzer/input/json/objects.h"
#include "analyzer/input/tape.h"

/* Its text follows it. Of two of one field, the later counts. */
struct taped_field {
    uint32_t field; /* or, to end an object, FIELD_COUNT plus its enum json_part */
    uint32_t length;
};

static inline void fields_add(struct tape *tape, uint32_t field, const char *text, size_t length)
{
    struct taped_field head = {field, length};

    memcpy(mempcpy(tape_extend(tape, sizeof head + length), &head, sizeof head), text, length);
}

static inline void fields_end_object(struct tape *tape, enum json_part part)
{
    fields_add(tape, FIELD_COUNT + part, "", 0);
}

/* Whether the object that begins at `at`, and is still open, has a value for a field. */
static inline bool fields_have(const struct tape *tape, size_t at, uint32_t field)
{
    bool has = false;

    for (struct taped_field head; at < tape->size; at += sizeof head + head.length) {
        memcpy(&head, tape->bytes + at, sizeof head);
        has = head.field == field ? head.length > 0 : has;
    }
    return has;
}

#endif
