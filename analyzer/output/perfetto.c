#include "analyzer/output/perfetto.h"

#include "analyzer/base/units.h"
#include "analyzer/model/stats.h"
#include "analyzer/output/host_events.h"
#include "analyzer/output/launch_events.h"
#include "analyzer/ranks/ranks.h"
#include "preload/trace/facts.h"
#include "preload/trace/limits.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct timeline_file {
    struct event_file events;
    const char *path;
    const struct recordings *recordings;
    struct report report;
    int64_t first_unix_ns; /* of all processes; TRACE_UNKNOWN unless all can be put on one clock */
};

struct process {
    struct timeline_file *file;
    struct survey survey;
    struct event_tracks *tracks;
    struct launch_events *launches;
    struct host_events *host;
};

static double known(int64_t value)
{
    return value == TRACE_UNKNOWN ? NAN : (double)value;
}

static void add_sample(struct process *process, const struct trace_gpu_sample *sample)
{
    struct event_file *events = &process->file->events;
    unsigned group = event_tracks_group(process->tracks, sample->device);
    int64_t ns = sample->time_ns;

    event_file_count(events, group, "SM clock (MHz)", ns, known(sample->sm_mhz));
    event_file_count(events, group, "Memory clock (MHz)", ns, known(sample->mem_mhz));
    event_file_count(events, group, "Power (W)", ns, known(sample->power_mw) / 1000);
    event_file_count(events, group, "Temperature (C)", ns, known(sample->temp_c));
    event_file_count(events, group, "Clock event reasons", ns, known(sample->reasons));
    event_file_count(events, group, "Processes", ns, known(sample->processes));
}

static bool take(void *context, const struct trace_batch *batch, struct error *error)
{
    struct process *process = context;

    for (size_t i = 0; i < batch->launches.count; i++)
        launch_events_add(process->launches, &batch->launches.rows[i]);
    for (size_t i = 0; i < batch->gpu_samples.count; i++)
        if (batch->gpu_samples.rows[i].time_ns != TRACE_UNKNOWN)
            add_sample(process, &batch->gpu_samples.rows[i]);
    host_events_add(process->host, batch);
    return !ferror(process->file->events.file) ||
           error_set(error, "%s: cannot write: %s", process->file->path, strerror(errno));
}

static void add_finding(struct event_file *events, unsigned group, size_t number,
                        const struct finding *finding, const struct survey *survey)
{
    char *name = xasprintf("Finding %zu", number);
    struct event_track track = event_file_add_track(events, group, name);
    int64_t from_ns = survey->origin_ns + MAX_OF(finding->at_ns, 0);
    int64_t until_ns = finding->until_ns != TRACE_UNKNOWN ? survey->origin_ns + finding->until_ns
                                                          : survey->last_ns;

    struct json *json = event_file_begin_event(events, track, "finding", finding->headline, from_ns,
                                               MAX_OF(until_ns - from_ns, 0));
    json_string(json, "kind", finding_kind_name(finding->kind));
    json_string(json, "metric", metric_name(finding->metric));
    json_string(json, "cause", cause_name(finding->cause));
    json_string(json, "change", finding->change);
    json_string(json, "cost", format_duration(known(finding->lost_ns)).text);
    json_strings(json, "kernels", finding->kernels.items, finding->kernels.count);
    json_strings(json, "evidence", finding->evidence.list.items, finding->evidence.list.count);
    json_string(json, "try", finding->advice);
    event_file_end_event(json);

    for (size_t i = 0; i < finding->worst.count; i++) {
        const struct worst_launch *worst = &finding->worst.items[i];
        json = event_file_begin_event(events, track, "outlier", worst->kernel,
                                      survey->origin_ns + worst->at_ns, TRACE_UNKNOWN);
        json_string(json, metric_name(finding->metric),
                    format_duration(known(worst->value_ns)).text);
        json_string(json, "usual", format_duration(known(worst->usual_ns)).text);
        event_file_end_event(json);
    }
    free(name);
}

static void add_findings(struct timeline_file *file, size_t recording, const struct survey *survey,
                         const char *label)
{
    unsigned group = 0;

    for (size_t i = 0; i < file->report.findings.count; i++) {
        const struct finding *finding = &file->report.findings.items[i];
        if (finding->recording != recording)
            continue;
        if (!group) {
            char *name = label ? xasprintf("%s: Findings", label) : xstrdup("Findings");
            group = event_file_add_group(&file->events, name);
            free(name);
        }
        add_finding(&file->events, group, i + 1, finding, survey);
    }
}

static int64_t first_unix_ns(const struct survey *survey)
{
    const char *text = survey_fact(survey, TRACE_WHOLE_RUN, FACT_EPOCH_NS);
    int64_t epoch_ns = text ? strtoll(text, NULL, 10) : TRACE_UNKNOWN;
    bool is_plausible = epoch_ns >= -TRACE_MAX_TIME_NS && epoch_ns <= TRACE_MAX_TIME_NS;

    return is_plausible ? survey->first_ns + epoch_ns : TRACE_UNKNOWN;
}

static bool align_processes(struct timeline_file *file, struct error *error)
{
    bool done = true;

    file->first_unix_ns = file->recordings->list.count > 1 ? INT64_MAX : TRACE_UNKNOWN;
    for (size_t i = 0;
         done && i < file->recordings->list.count && file->first_unix_ns != TRACE_UNKNOWN; i++) {
        struct survey survey;
        done = survey_read(&survey, &file->recordings->list.items[i], error);
        file->first_unix_ns = MIN_OF(file->first_unix_ns, first_unix_ns(&survey));
        survey_free(&survey);
    }
    return done;
}

static char *label_of(const struct survey *survey, const struct recording *recording)
{
    const char *rank = survey_fact(survey, TRACE_WHOLE_RUN, FACT_RANK);
    return rank ? xasprintf("rank %s", rank) : xstrdup(basename(recording->paths.items[0]));
}

static bool add_process(struct timeline_file *file, size_t index, struct error *error)
{
    const struct recording *recording = &file->recordings->list.items[index];
    struct process process = {.file = file};
    struct survey *survey = &process.survey;

    if (!survey_read(survey, recording, error)) {
        survey_free(survey);
        return false;
    }
    file->events.zero_ns = survey->first_ns;
    if (file->first_unix_ns != TRACE_UNKNOWN)
        file->events.zero_ns -= (uint64_t)first_unix_ns(survey) - file->first_unix_ns;

    char *label = file->recordings->list.count > 1 ? label_of(survey, recording) : NULL;
    add_findings(file, index, survey, label);
    process.tracks = event_tracks_new(&file->events, survey, label);
    process.launches = launch_events_new(&file->events, process.tracks, survey->catalog);
    process.host = host_events_new(&file->events, process.tracks, survey);
    bool done = input_read(recording, survey->catalog, (struct input_sink){take, &process}, error);
    host_events_free(process.host);
    launch_events_free(process.launches);
    event_tracks_free(process.tracks);
    survey_free(survey);
    free(label);
    return done;
}

static bool write_timeline(const struct recordings *recordings, FILE *stream, const char *path,
                           struct error *error)
{
    struct timeline_file file = {.path = path, .recordings = recordings};

    if (!ranks_analyze(&file.report, recordings, &(struct run_options){0},
                       &(struct report_options){.skip_call_sites = true}, error))
        return false;

    bool done = align_processes(&file, error);
    event_file_start(&file.events, stream);
    for (size_t i = 0; done && i < recordings->list.count; i++)
        done = add_process(&file, i, error);
    event_file_end(&file.events);
    report_free(&file.report);
    return done;
}

const struct output_format perfetto_output = {
    .ending = ".json", .holds_processes = true, .write = write_timeline};
