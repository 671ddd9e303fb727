/* The keys that are read from a profile's JSON, by the object that has them. */
#ifndef KWATCH_INPUT_JSON_KEYS_H
#define KWATCH_INPUT_JSON_KEYS_H

#include "analyzer/input/json/objects.h"

#define JSON_NO_FIELD (-1)
#define JSON_KEY_SLOTS 128 /* several times the keys of any place */

/* What an open object or array is. */
enum json_place {
    PLACE_IGNORED,
    PLACE_OUTSIDE,
    PLACE_RUN,
    PLACE_JOB,
    PLACE_DEVICES,
    PLACE_DEVICE,
    PLACE_EVENTS,
    PLACE_EVENT,
    PLACE_ARGUMENTS,
    PLACE_NUMBERS, /* an array that is a field's value */
    PLACE_COUNT
};

struct json_key {
    const char *text; /* NULL ends a list */
    size_t length;
    int field;
    enum json_place place; /* of an object or array that follows it */
};

/* A profile has thirty keys a launch, so they are compared as two words and not by memcmp(). */
struct json_key_slot {
    uint64_t first, last;       /* as many bytes of each end as fit */
    const struct json_key *key; /* NULL in a free slot */
};

/* A hash table for each place. */
struct json_keys {
    struct json_key_slot slots[PLACE_COUNT][JSON_KEY_SLOTS];
};

/* Of one that is all zeros. */
void json_keys_init(struct json_keys *table);

/* The first and the last bytes of a text, as two words of a type that it is no shorter than. */
#define JSON_KEY_ENDS(type, text, length)                            \
    ({                                                               \
        type first, last;                                            \
        memcpy(&first, text, sizeof first);                          \
        memcpy(&last, (text) + (length) - sizeof last, sizeof last); \
        (struct json_key_slot){first, last, NULL};                   \
    })

static inline struct json_key_slot json_key_ends(const char *text, size_t length)
{
    return length >= sizeof(uint64_t)   ? JSON_KEY_ENDS(uint64_t, text, length)
           : length >= sizeof(uint32_t) ? JSON_KEY_ENDS(uint32_t, text, length)
           : length >= sizeof(uint16_t) ? JSON_KEY_ENDS(uint16_t, text, length)
                                        : (struct json_key_slot){0};
}

static inline size_t json_key_hash(struct json_key_slot ends)
{
    return ((ends.first + 3 * ends.last) * 0x9e3779b97f4a7c15u >> 56) % JSON_KEY_SLOTS;
}

/* NULL if it is not read. */
static inline const struct json_key *json_keys_find(const struct json_keys *table,
                                                    enum json_place place, const char *text,
                                                    size_t length)
{
    const struct json_key_slot *slots = table->slots[place], ends = json_key_ends(text, length);

    for (size_t i = json_key_hash(ends); slots[i].key; i = (i + 1) % JSON_KEY_SLOTS)
        if (slots[i].first == ends.first && slots[i].last == ends.last &&
            slots[i].key->length == length &&
            (length <= 2 * sizeof ends.first || !memcmp(slots[i].key->text, text, length)))
            return slots[i].key;
    return NULL;
}

bool json_place_is_object(enum json_place place);

#endif
