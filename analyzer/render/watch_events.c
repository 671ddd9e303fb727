#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"
#include "analyzer/findings/verdict.h"
#include "analyzer/render/report_json.h"
#include "analyzer/render/report_text.h"
#include "analyzer/render/watch_output.h"

#include <stdlib.h>
#include <time.h>

/* The local date and time, or "" if the trace does not have it. */
static struct label clock_label(int64_t unix_ns)
{
    struct label label = {""};
    time_t seconds = unix_ns / 1000000000;
    struct tm local;

    if (unix_ns != TRACE_UNKNOWN && localtime_r(&seconds, &local))
        strftime(label.text, sizeof label.text, "%F %T ", &local);
    return label;
}

static void finding_text(const struct watch_event *event, const char *source)
{
    struct report_view view = report_view_of(event->report);
    char *label = xasprintf("%u.", event->number), *pace = verdict_on_pace(event->finding);

    putchar('\n');
    terminal_line(stdout, STYLE_DIM, "%s", source);
    if (pace)
        terminal_paragraph(stdout, 0, 0, STYLE_PLAIN, "%s", pace);
    finding_headline_text(event->finding, label, NULL, stdout);
    finding_figures_text(&view, event->finding, stdout);
    finding_reasons_text(&view, event->finding, stdout);
    free(pace);
    free(label);
    report_view_free(&view);
}

static void unfinished_text(const struct watch_event *event, const char *source)
{
    struct report_view view = report_view_of(event->report);

    putchar('\n');
    terminal_line(stdout, STYLE_BAD, "%s: %s, launched at %s, has not ended", source,
                  kernel_name_short(&view.names, event->kernel),
                  format_moment(number_or_nan(event->at_ns)).text);
    report_view_free(&view);
}

void watch_event_text(const struct watch_event *event)
{
    char *source = xasprintf("%s%s", clock_label(event->unix_ns).text, event->process->name);

    switch (event->kind) {
    case WATCH_FINDING:
        finding_text(event, source);
        break;
    case WATCH_END:
        putchar('\n');
        terminal_line(stdout, STYLE_GOOD, "%s: finding %u ended at %s", source, event->number,
                      format_moment((double)event->at_ns).text);
        break;
    case WATCH_RETURN:
        putchar('\n');
        terminal_line(stdout, STYLE_WARNING, "%s: finding %u is back", source, event->number);
        break;
    case WATCH_UNFINISHED:
        unfinished_text(event, source);
        break;
    case WATCH_BUILD:
        putchar('\n');
        terminal_paragraph(stdout, 0, 0, STYLE_WARNING, "%s: %s", source, event->note);
        break;
    case WATCH_LOSS:
        terminal_note("%s: launches are missing from the trace; 'kwatch report' says why", source);
        break;
    default:
        terminal_note("following %s from %s", event->process->name,
                      event->at_ns ? format_moment((double)event->at_ns).text : "its start");
    }
    fflush(stdout);
    free(source);
}

void watch_event_json(const struct watch_event *event)
{
    static const char *const names[WATCH_EVENT_COUNT] = {
        [WATCH_PROCESS] = "process",       [WATCH_FINDING] = "finding", [WATCH_END] = "end",
        [WATCH_UNFINISHED] = "unfinished", [WATCH_LOSS] = "loss",       [WATCH_RETURN] = "return",
        [WATCH_BUILD] = "build",
    };
    struct report_view view =
        event->report ? report_view_of(event->report) : (struct report_view){0};
    struct json *json = json_new(stdout, JSON_COMPACT);

    json_begin_object(json, NULL);
    json_string(json, "event", names[event->kind]);
    json_string(json, "process", event->process->name);
    json_integer(json, "at_ns", event->at_ns);
    json_integer(json, "unix_ns", event->unix_ns);
    if (event->number)
        json_integer(json, "number", event->number);
    if (event->kernel)
        json_string(json, "kernel", kernel_name_full(&view.names, event->kernel));
    if (event->note)
        json_string(json, "note", event->note);
    if (event->finding) {
        json_begin_object(json, "finding");
        whole_finding_json(json, &view, event->finding);
        json_end_object(json);
    }
    json_end_object(json);
    json_free(json);
    report_view_free(&view);
    putchar('\n');
    fflush(stdout);
}
