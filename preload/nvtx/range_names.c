#include "preload/nvtx/range_names.h"

#include "preload/telemetry/text.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* 1.3 MB, of which only what is used is ever paged in. */
#define MAX_NAMES 8192
#define SLOTS (2 * MAX_NAMES)

/* Enough for the layers of a large model. Numbered names may fill only half of the table. */
#define MAX_NUMBERED_OF_A_FORM 128
#define MAX_NUMBERED (MAX_NAMES / 2)

struct name {
    atomic_uint numbered; /* how many names of this form were kept as they are */
    char text[RANGE_NAME_MAX_BYTES + 1];
};

static struct name names[MAX_NAMES + 1]; /* by id; filled before a slot has the id */
static _Atomic uint16_t slots[SLOTS];
static atomic_uint name_count, numbered_count;

/* Takes the next number up to the limit, or returns 0. */
static unsigned take_one(atomic_uint *count, unsigned limit)
{
    if (atomic_load_explicit(count, memory_order_relaxed) >= limit)
        return 0;
    unsigned taken = ++*count;
    return taken <= limit ? taken : 0;
}

static uint16_t look_up(const char *text, size_t length, bool may_add)
{
    uint16_t added = 0;

    for (uint32_t at = text_hash(text, length);; at++) {
        _Atomic uint16_t *slot = &slots[at % SLOTS];
        uint16_t id = *slot;

        if (!id) {
            if (!added && may_add)
                added = take_one(&name_count, MAX_NAMES);
            if (!added)
                return 0;
            memcpy(names[added].text, text, length);
            if (atomic_compare_exchange_strong(slot, &id, added))
                return added;
        }
        if (!names[id].text[length] && memcmp(names[id].text, text, length) == 0)
            return id;
    }
}

/* Returns the length of the form, or 0 if the text has no number. */
static size_t fold_numbers(const char *text, size_t length, char *form)
{
    bool has_number = false, in_number = false;
    size_t form_length = 0;

    for (size_t i = 0; i < length; i++) {
        bool is_digit = text[i] >= '0' && text[i] <= '9';
        if (!is_digit || !in_number)
            form[form_length++] = is_digit ? '#' : text[i];
        in_number = is_digit;
        has_number |= is_digit;
    }
    return has_number ? form_length : 0;
}

uint16_t range_name_id(const char *text)
{
    size_t length = text ? strnlen(text, RANGE_NAME_MAX_BYTES) : 0;
    char form[RANGE_NAME_MAX_BYTES];

    while (length && (text[length] & 0xc0) == 0x80) /* not within a character */
        length--;
    if (!length)
        return 0;
    uint16_t id = look_up(text, length, false);
    if (id)
        return id;

    size_t form_length = fold_numbers(text, length, form);
    if (!form_length)
        return look_up(text, length, true);
    uint16_t form_id = look_up(form, form_length, true);
    if (form_id && take_one(&names[form_id].numbered, MAX_NUMBERED_OF_A_FORM) &&
        take_one(&numbered_count, MAX_NUMBERED))
        id = look_up(text, length, true);
    return id ? id : form_id;
}

const char *range_name_text(uint16_t id)
{
    return id && id <= MAX_NAMES ? names[id].text : NULL;
}
