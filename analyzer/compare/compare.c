#include "analyzer/compare/compare.h"

#include "analyzer/compare/judge.h"
#include "analyzer/model/each_run.h"

#include <math.h>
#include <stdlib.h>

struct reading_runs {
    const struct compare_request *request;
    struct digest digest[SIDE_COUNT];
    struct pace pace[SIDE_COUNT];
    size_t run, recordings; /* the run being added, and how many of its recordings were */
};

static bool add_recording(void *context, struct visit *visit)
{
    struct reading_runs *reading = context;

    if (!visit_wait_turn(visit))
        return false;

    enum side side = reading->run < reading->request->baselines ? BEFORE : AFTER;
    pace_add(&reading->pace[side], visit->run);
    if (!digest_add(&reading->digest[side], visit->run, EVERY_DEVICE, &visit->error))
        return false;
    if (++reading->recordings == reading->request->runs[reading->run].list.count) {
        digest_end_run(&reading->digest[side]);
        pace_end_run(&reading->pace[side]);
        reading->run++;
        reading->recordings = 0;
    }
    return true;
}

static bool read_runs(struct reading_runs *reading, struct error *error)
{
    const struct compare_request *request = reading->request;
    LIST(struct recording) all = {0};

    for (size_t run = 0; run <= request->baselines; run++)
        for (size_t i = 0; i < request->runs[run].list.count; i++)
            *LIST_ADD(&all) = request->runs[run].list.items[i];

    bool read = each_run(all.items, all.count, &request->range, add_recording, reading, error);
    free(all.items);
    for (enum side side = BEFORE; read && side < SIDE_COUNT; side++) {
        digest_finish(&reading->digest[side]);
        if (reading->digest[side].kernels.count == 0)
            read = error_set(
                error, "%s: it has no launches to compare%s",
                request->names[side == AFTER ? request->baselines : 0],
                request->range.from_ns || request->range.until_ns ? " in that time range" : "");
    }
    return read;
}

static struct compared_run mean_run(const struct digest *digest, const char *name)
{
    struct compared_run run = digest->totals;

    run.input =
        digest->runs > 1 ? xasprintf("%s and %zu more", name, digest->runs - 1) : xstrdup(name);
    run.processes /= digest->runs;
    run.launches /= digest->runs;
    run.untimed /= digest->runs;
    run.kernel_ns /= (double)digest->runs;
    return run;
}

static void judge_pace(struct judge *judge, struct pace paces[SIDE_COUNT], struct slow_tail *tail)
{
    struct compared_pace *pace = &judge->comparison->pace;
    struct conditions conditions[] = {judge->digest[BEFORE].conditions,
                                      judge->digest[AFTER].conditions};
    struct ruling kernels = {.level.ratio = {NAN, NAN, NAN}};

    if (judge->all.launches > 0)
        kernels = work_ruling(&judge->all, &judge->yardstick);
    judge->comparison->ratio = kernels.level.ratio;
    *pace = pace_compare(paces, &judge->yardstick.scale, judge_compared_enough(judge), conditions,
                         tail);
    if (judge->options.kernel_pattern) {
        pace->slowdown = pace->tail_slowdown = NAN;
    } else if (pace->known && !pace->of_iterations && !judge_compared_enough(judge)) {
        *pace = (struct compared_pace){.slowdown = NAN, .tail_slowdown = NAN};
        judge->yardstick.scale = NAN; /* other loops of other kernels are another program */
    }
    judge->lost_ns =
        pace->known ? (pace->ns[AFTER] - pace->ns[BEFORE]) * pace->count[AFTER] : kernels.level_ns;
    judge->changed = pace->known ? pace->changed : kernels.level.changed && !kernels.by_luck;
}

static void judge_runs(struct comparison *comparison, struct reading_runs *reading)
{
    const struct compare_request *request = reading->request;
    const struct digest *digest = reading->digest;
    struct slow_tail tail = {0};
    struct judge judge = {
        .digest = digest,
        .yardstick = yardstick_of(digest),
        .options.kernel_pattern = request->kernel_pattern,
        .comparison = comparison,
    };

    *comparison = (struct comparison){
        .run = {mean_run(&digest[BEFORE], request->names[0]),
                mean_run(&digest[AFTER], request->names[request->baselines])},
        .environment =
            environment_differences(&digest[BEFORE].environment, &digest[AFTER].environment),
    };
    judge_kernels(&judge);
    judge_pace(&judge, reading->pace, &tail);
    if (!request->kernel_pattern && !isnan(judge.yardstick.scale))
        judge_program(&judge, &tail);
    settle_costs(&judge);
    judge_failures(&judge);
    conclude(&judge);
}

bool compare_runs(struct comparison *comparison, const struct compare_request *request,
                  struct error *error)
{
    struct trace_catalog *keys = input_catalog_new();
    struct reading_runs reading = {.request = request, .digest = {{.keys = keys}, {.keys = keys}}};
    bool read = read_runs(&reading, error);

    if (read)
        judge_runs(comparison, &reading);
    if (read && comparison->kernels.count == 0 && request->kernel_pattern) {
        comparison_free(comparison);
        read = error_set(error, "no kernel's name contains '%s'", request->kernel_pattern);
    }
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        digest_free(&reading.digest[side]);
        pace_free(&reading.pace[side]);
    }
    trace_catalog_free(keys);
    return read;
}

void comparison_free(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.count; i++)
        finding_free(&comparison->changes.items[i]);
    for (size_t i = 0; i < comparison->kernels.count; i++)
        free(comparison->kernels.items[i].name);
    free(comparison->verdict);
    free(comparison->run[BEFORE].input);
    free(comparison->run[AFTER].input);
    free(comparison->changes.items);
    free(comparison->kernels.items);
    differences_free(&comparison->environment);
    sentences_free(&comparison->notes);
    *comparison = (struct comparison){0};
}
