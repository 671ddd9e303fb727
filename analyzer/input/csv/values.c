#include "analyzer/input/csv/values.h"

#include "analyzer/base/memory.h"
#include "analyzer/input/decimal.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"
#define NS_PER_S 1000000000
#define LONGEST_TITLE 100

static const struct csv_unit units[] = {
    {"ns nsec nsecs nanos nanosecond nanoseconds", CSV_TIME, 1},
    {"us usec usecs micros microsecond microseconds", CSV_TIME, 1000},
    {"ms msec msecs millis millisecond milliseconds", CSV_TIME, 1000000},
    {"s sec secs second seconds", CSV_TIME, NS_PER_S},
    {"b", CSV_BYTES, 1},
    {"kb kib", CSV_BYTES, 1 << 10}, /* nvprof's KB is 1024 bytes */
    {"mb mib", CSV_BYTES, 1 << 20},
    {"gb gib", CSV_BYTES, 1 << 30},
    {"mhz", CSV_FREQUENCY, 1},
    {"ghz", CSV_FREQUENCY, 1000},
    {"mw", CSV_POWER, 1},
    {"w watts", CSV_POWER, 1000},
    {"c celsius", CSV_TEMPERATURE, 1},
};

int csv_word_rank(const char *words, const char *word)
{
    size_t length = strlen(word);

    for (int rank = 0; *words; rank++) {
        const char *end = strchrnul(words, ' ');

        if (words + length == end && !strncasecmp(words, word, length))
            return rank;
        words = end + (*end == ' ');
    }
    return -1;
}

static const struct csv_unit *find_unit(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(units) && isalpha(*word); i++)
        if (csv_word_rank(units[i].names, word) >= 0)
            return &units[i];
    return NULL;
}

/* The length of whichever choice the text starts with, or 0. The choices end with NULL. */
static size_t prefix_length(const char *text, const char *const *choices)
{
    for (; *choices; choices++)
        if (!strncmp(text, *choices, strlen(*choices)))
            return strlen(*choices);
    return 0;
}

/* Copies the word that the text starts with, which may be empty, and returns what follows it. */
static const char *take_word(const char *text, char *word, size_t size)
{
    static const char *const micro_signs[] = {"\u00b5", "\u03bc", "\xb5", NULL};
    size_t used = 0, micro = prefix_length(text, micro_signs);

    if (micro)
        word[used++] = 'u';
    for (text += micro; isascii(*text) && (isalnum(*text) || *text == '%' || *text == '\''); text++)
        if (used < size - 1)
            word[used++] = *text;
    word[used] = '\0';
    return text;
}

/* Cuts off the unit that the word is, or ends with as "timeMs" does. */
static const struct csv_unit *cut_unit(char *word)
{
    for (char *at = word; *at; at++) {
        bool starts_part = at == word || (isupper(*at) && islower(at[-1]));
        const struct csv_unit *unit = starts_part ? find_unit(at) : NULL;

        if (unit) {
            *at = '\0';
            return unit;
        }
    }
    return NULL;
}

struct csv_title csv_title_parse(const char *text)
{
    struct csv_title title = {0};
    size_t used = 0;
    bool after_per = false;

    if (strnlen(text, LONGEST_TITLE + 1) > LONGEST_TITLE)
        return title;
    while (*text) {
        char word[sizeof title.stem];
        const char *rest = take_word(text, word, sizeof word);

        if (rest == text) {
            after_per |= *text++ == '/';
            continue;
        }
        text = rest;

        const struct csv_unit *unit = cut_unit(word);
        if (unit) {
            title.unit = unit;
            title.per_unit = after_per;
        }
        after_per = !strcasecmp(word, "per");
        if (strcasecmp(word, "in") != 0)
            for (const char *at = word; *at && used < sizeof title.stem - 1; at++)
                title.stem[used++] = tolower(*at);
    }
    return title;
}

const struct csv_unit *csv_unit_parse(const char *text)
{
    struct csv_title title = csv_title_parse(text);

    return *title.stem ? NULL : title.unit;
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* Sorts out the points and commas among the digits. False if they make no number. */
static bool read_marks(struct csv_number *number, const char *digits, bool is_grouped)
{
    const char *first = strpbrk(digits, ".,"), *last = first;

    if (!first)
        return true;
    for (const char *next; (next = strpbrk(last + 1, ".,")); last = next)
        if (*last != *first || next - last != 4)
            return false;

    size_t before = first - digits;
    bool could_group = before >= 1 && before <= 3 && *digits != '0' && !is_grouped;
    bool ends_group = strspn(last + 1, DIGITS) == 3 && !last[4];

    if (first == last) {
        *(could_group && ends_group ? &number->doubtful_mark : &number->decimal_mark) = *first;
        return true;
    }
    number->decimal_mark = other_mark(*first);
    return could_group && (ends_group || *last != *first);
}

bool csv_number_parse(const char *text, struct csv_number *number)
{
    static const char *const minus_signs[] = {"-", "\u2212", NULL};
    static const char *const group_marks[] = {"\u00a0", "\u202f", "\u2009", "\u2019",
                                              "'",      "_",      NULL};
    const size_t longest_exponent = strlen("e+308");
    char *out = number->text, *limit = out + sizeof number->text - longest_exponent - 1;
    bool has_digits = false, is_grouped = false;

    *number = (struct csv_number){0};
    text += strspn(text, " +");

    size_t size = isdigit((unsigned char)*text) ? 0 : prefix_length(text, minus_signs);
    if (size)
        *out++ = '-';

    const char *digits = out;
    for (text += size; *text && out < limit; text += size) {
        size = 1;
        if (isdigit((unsigned char)*text) || *text == '.' || *text == ',') {
            has_digits |= *text >= '0';
            *out++ = *text;
        } else if (has_digits && (size = prefix_length(text, group_marks))) {
            is_grouped |= isdigit((unsigned char)text[size]) != 0;
        } else {
            break;
        }
    }
    if (*text == 'e' || *text == 'E') {
        size = 1 + strspn(text + 1, "+-" DIGITS);
        if (size > longest_exponent)
            return false;
        memcpy(out, text, size);
        text += size;
    }
    text += strspn(text, " ");
    if (!has_digits || (*text && !(number->unit = csv_unit_parse(text))))
        return false;
    return read_marks(number, digits, is_grouped);
}

bool csv_number_scale(const struct csv_number *number, char decimal_mark, uint32_t factor,
                      int64_t *value)
{
    char plain[sizeof number->text];
    size_t length = 0;

    for (const char *at = number->text; *at; at++)
        if (*at != other_mark(decimal_mark))
            plain[length++] = *at == decimal_mark ? '.' : *at;
    return decimal_parse(plain, length, factor, value);
}

bool csv_date_parse(const char *text, int64_t *unix_ns)
{
    static const char *const forms[] = {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y/%m/%d %T"};
    struct tm date = {.tm_isdst = -1}, zone = {0};
    const char *rest = NULL;
    int64_t fraction_ns = 0;

    for (size_t i = 0; i < COUNT_OF(forms) && !rest; i++)
        rest = strptime(text, forms[i], &date);
    if (!rest)
        return false;

    if (*rest == '.' || *rest == ',') {
        for (int64_t worth = NS_PER_S / 10; isdigit((unsigned char)*++rest); worth /= 10)
            fraction_ns += (*rest - '0') * worth;
    }

    bool is_local = !*rest;
    if (!is_local && (!(rest = strptime(rest, " %z", &zone)) || *rest))
        return false;

    int64_t seconds = is_local ? mktime(&date) : timegm(&date) - zone.tm_gmtoff;
    if (seconds < 0 || seconds >= DECIMAL_MAX / NS_PER_S)
        return false;
    *unix_ns = seconds * NS_PER_S + fraction_ns;
    return true;
}

bool csv_is_missing(const char *text)
{
    bool is_nvidia_smi_excuse = text[0] == '[' && isalpha((unsigned char)text[1]);

    return !*text || is_nvidia_smi_excuse ||
           csv_word_rank("- na n/a #n/a nan null none", text) >= 0;
}
