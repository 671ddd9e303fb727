#include "analyzer/base/units.h"

#include "analyzer/base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *name;
    double size;
    double limit; /* values that would print as this many take the next unit */
};

static const struct unit time_units[] = {
    {"ns", 1, 1000},    {"us", 1e3, 1000},  {"ms", 1e6, 1000},           {"s", 1e9, 120},
    {"min", 6e10, 120}, {"h", 3.6e12, 100}, {"days", 8.64e13, INFINITY},
};

static const struct unit byte_units[] = {
    {"B", 1, 1024},        {"KiB", 0x1p10, 1024},     {"MiB", 0x1p20, 1024},
    {"GiB", 0x1p30, 1024}, {"TiB", 0x1p40, INFINITY},
};

static const struct label no_value = {"-"};

__attribute__((format(printf, 1, 2))) static struct label label(const char *format, ...)
{
    struct label result;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static struct label in_best_unit(double value, const struct unit *units)
{
    const struct unit *unit = units;

    if (!isfinite(value))
        return no_value;
    while (fabs(value) / unit->size >= unit->limit - 0.5)
        unit++;
    if (unit == units)
        return label("%ld %s", lround(value), unit->name);

    double size = fabs(value) / unit->size;
    int decimals = size < 9.995 ? 2 : size < 99.95 ? 1 : 0;
    return label("%.*f %s", decimals, value / unit->size, unit->name);
}

struct label format_duration(double ns)
{
    return in_best_unit(ns, time_units);
}

struct label format_bytes(double bytes)
{
    return in_best_unit(bytes, byte_units);
}

/* People look a moment up in their logs, so it keeps its seconds however late it is. */
struct label format_moment(double ns)
{
    if (ns == 0)
        return label("0 s");
    if (!isfinite(ns) || ns < 119.5e9)
        return format_duration(ns);

    long long seconds = llround(ns / 1e9);
    if (seconds < 3600)
        return label("%lld min %02lld s", seconds / 60, seconds % 60);
    return label("%lld h %02lld min %02lld s", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

struct label format_count(uint64_t count)
{
    struct label digits = label("%" PRIu64, count), result = {{0}};
    size_t length = strlen(digits.text);
    char *next = result.text;

    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits.text[i];
    }
    return result;
}

struct label format_rate(double count)
{
    if (!isfinite(count))
        return no_value;
    return count < 10 ? label("%.2g", count) : format_count((uint64_t)fmin(round(count), 0x1p63));
}

struct label format_share(double share)
{
    double percent = share * 100;

    if (!isfinite(share))
        return no_value;
    if (percent > 0 && percent < 0.05)
        return label("<0.1%%");
    if (percent > 99.5 && percent < 100)
        return label("%.1f%%", fmin(percent, 99.9));

    double tenths = round(percent * 10);
    return label("%.*f%%", fabs(tenths) < 100 && fmod(tenths, 10) != 0, percent);
}

struct label format_ratio(double ratio)
{
    if (!isfinite(ratio))
        return no_value;
    if (ratio >= 1.995)
        return label("%.*fx", ratio < 9.95, ratio);
    if (fabs(ratio - 1) < 0.0005)
        return label("+0%%");
    return label("%c%s", ratio < 1 ? '-' : '+', format_share(fabs(ratio - 1)).text);
}

/* The first letters of a name serve too. The larger unit wins, so "m" is minutes. */
static const struct unit *time_unit_named(const char *name, size_t length)
{
    for (size_t i = COUNT_OF(time_units); i-- > 0;)
        if (strncasecmp(time_units[i].name, name, length) == 0)
            return &time_units[i];
    return NULL;
}

bool parse_duration(const char *text, int64_t *ns)
{
    const char *rest = text;
    double total = 0;

    do {
        char *end;
        double number = strtod(rest, &end);
        const char *name = end + strspn(end, " ");
        size_t length = 0;

        while (isalpha((unsigned char)name[length]))
            length++;
        bool is_bare = rest == text && !*name;
        const struct unit *unit = is_bare ? time_unit_named("s", 1) : time_unit_named(name, length);
        if (end == rest || !(number >= 0) || !unit || (length == 0 && !is_bare))
            return false;
        total += number * unit->size;
        rest = name + length + strspn(name + length, " ");
    } while (*rest);

    if (total >= 0x1p62)
        return false;
    *ns = llround(total);
    return true;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
