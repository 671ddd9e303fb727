#include "analyzer/output/event_file.h"

#include "preload/trace/records.h"

#include <math.h>
#include <string.h>

void event_file_start(struct event_file *events, FILE *file)
{
    *events = (struct event_file){.file = file};
    fputs("{\"traceEvents\":[", file);
}

void event_file_end(struct event_file *events)
{
    fputs("\n]}\n", events->file);
}

static const char *separator(struct event_file *events)
{
    bool is_first = !events->has_events;

    events->has_events = true;
    return is_first ? "\n" : ",\n";
}

/* printf() would take most of the time of a conversion. */
static char *spell(char *text, uint64_t number, int min_digits)
{
    char digits[EVENT_FILE_NUMBER_BYTES], *end = digits + sizeof digits, *first = end;

    for (; number || end - first < min_digits; number /= 10)
        *--first = '0' + number % 10;
    return mempcpy(text, first, end - first);
}

char *event_file_spell_us(char *text, int64_t ns)
{
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;

    if (ns < 0)
        *text++ = '-';
    text = spell(text, size / 1000, 1);
    *text++ = '.';
    text = spell(text, size % 1000, 3);
    *text = '\0';
    return text;
}

/* Perfetto drops what lies before 0, so that is moved up to it. */
static int64_t shown_ns(const struct event_file *events, int64_t ns, int64_t *duration_ns)
{
    int64_t shown = (uint64_t)ns - events->zero_ns;

    if (shown < 0 && duration_ns && *duration_ns != TRACE_UNKNOWN)
        *duration_ns = *duration_ns + shown > 0 ? *duration_ns + shown : 0;
    return shown < 0 ? 0 : shown;
}

static struct json *begin(struct event_file *events, const char *phase, struct event_track track,
                          const char *name)
{
    struct json *json = json_new(events->file, JSON_COMPACT);

    fputs(separator(events), events->file);
    json_begin_object(json, NULL);
    json_string(json, "ph", phase);
    json_integer(json, "pid", track.group);
    if (track.id)
        json_integer(json, "tid", track.id);
    json_string(json, "name", name);
    return json;
}

void event_file_end_event(struct json *json)
{
    json_end_object(json);
    json_end_object(json);
    json_free(json);
}

static void add_us(struct json *json, const char *key, int64_t ns)
{
    char text[EVENT_FILE_NUMBER_BYTES];

    event_file_spell_us(text, ns);
    json_digits(json, key, text);
}

static void add_name(struct event_file *events, struct event_track track, const char *name)
{
    struct json *json = begin(events, "M", track, track.id ? "thread_name" : "process_name");

    json_begin_object(json, "args");
    json_string(json, "name", name);
    event_file_end_event(json);
}

unsigned event_file_add_group(struct event_file *events, const char *name)
{
    add_name(events, (struct event_track){++events->last_id, 0}, name);
    return events->last_id;
}

struct event_track event_file_add_track(struct event_file *events, unsigned group, const char *name)
{
    struct event_track track = {group, ++events->last_id};

    add_name(events, track, name);
    return track;
}

struct json *event_file_begin_event(struct event_file *events, struct event_track track,
                                    const char *category, const char *name, int64_t ns,
                                    int64_t duration_ns)
{
    struct json *json = begin(events, duration_ns == TRACE_UNKNOWN ? "i" : "X", track, name);

    json_string(json, "cat", category);
    add_us(json, "ts", shown_ns(events, ns, &duration_ns));
    if (duration_ns != TRACE_UNKNOWN)
        add_us(json, "dur", duration_ns);
    json_begin_object(json, "args");
    return json;
}

void event_file_count(struct event_file *events, unsigned group, const char *name, int64_t ns,
                      double value)
{
    if (!isfinite(value))
        return;

    struct json *json = begin(events, "C", (struct event_track){group, 0}, name);
    add_us(json, "ts", shown_ns(events, ns, NULL));
    json_begin_object(json, "args");
    json_number(json, "value", value);
    event_file_end_event(json);
}

void event_file_begin_bare_event(struct event_file *events, struct event_track track, int64_t ns,
                                 int64_t duration_ns)
{
    char text[64 + 4 * EVENT_FILE_NUMBER_BYTES];
    bool is_instant = duration_ns == TRACE_UNKNOWN;

    char *end = stpcpy(text, separator(events));
    end = stpcpy(end, is_instant ? "{\"ph\":\"i\"" : "{\"ph\":\"X\"");
    end = spell(stpcpy(end, ",\"pid\":"), track.group, 1);
    end = spell(stpcpy(end, ",\"tid\":"), track.id, 1);
    end = event_file_spell_us(stpcpy(end, ",\"ts\":"), shown_ns(events, ns, &duration_ns));
    if (!is_instant)
        end = event_file_spell_us(stpcpy(end, ",\"dur\":"), duration_ns);
    fwrite_unlocked(text, 1, end - text, events->file);
}
