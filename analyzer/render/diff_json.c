#include "analyzer/render/diff_view.h"
#include "analyzer/render/report_json.h"

#include <math.h>
#include <stdlib.h>

static const char *const side_keys[SIDE_COUNT] = {"before", "after"};

static void ratio_json(struct json *json, const struct interval *ratio)
{
    json_number(json, "ratio", ratio->value);
    json_number(json, "ratio_low", ratio->low);
    json_number(json, "ratio_high", ratio->high);
}

static void differences_json(struct json *json, const char *key,
                             const struct differences *differences)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < differences->list.count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "key", differences->list.items[i].key);
        for (enum side side = BEFORE; side < SIDE_COUNT; side++)
            json_string(json, side_keys[side], differences->list.items[i].value[side]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void iteration_json(struct json *json, const struct compared_pace *pace)
{
    if (!pace->of_iterations) {
        json_string(json, "iteration", NULL);
        return;
    }
    json_begin_object(json, "iteration");
    json_rounded(json, "before_ns", pace->ns[BEFORE]);
    json_rounded(json, "after_ns", pace->ns[AFTER]);
    ratio_json(json, &pace->ratio);
    json_bool(json, "changed", pace->changed);
    json_bool(json, "tail_changed", pace->tail_changed);
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        json_begin_object(json, side_keys[side]);
        json_integer(json, "count", llround(pace->count[side]));
        json_rounded(json, "max_ns", pace->worst_ns[side]);
        account_json(json, "time", &pace->account[side]);
        json_end_object(json);
    }
    json_end_object(json);
}

void diff_summary_json(struct json *json, const struct diff_view *view)
{
    const struct comparison *comparison = view->comparison;

    json_string(json, "verdict", comparison->verdict);
    iteration_json(json, &comparison->pace);
    ratio_json(json, &comparison->ratio);
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct compared_run *run = &comparison->run[side];

        json_begin_object(json, side_keys[side]);
        json_string(json, "input", run->input);
        json_integer(json, "processes", (int64_t)run->processes);
        json_integer(json, "launches", (int64_t)run->launches);
        json_integer(json, "untimed", (int64_t)run->untimed);
        json_integer(json, "lost", (int64_t)run->lost);
        json_rounded(json, "length_ns", run->length_ns);
        json_rounded(json, "kernel_ns", run->kernel_ns);
        start_up_json(json, &run->start_up);
        json_end_object(json);
    }
    differences_json(json, "environment", &comparison->environment);
    json_strings(json, "notes", comparison->notes.list.items, comparison->notes.list.count);
}

/* Each as one sentence, with its label. */
static void exclusions_and_advice_json(struct json *json, const struct finding *change)
{
    char *out = sentences_join(&change->ruled_out), *open = sentences_join(&change->unknown);
    char *exclusions = out && open ? xasprintf("Ruled out: %s. Unknown: %s.", out, open)
                       : out || open
                           ? xasprintf("%s: %s.", out ? "Ruled out" : "Unknown", out ? out : open)
                           : NULL;
    char *advice = change->advice ? xasprintf("Try: %s", change->advice) : NULL;

    json_string(json, "ruled_out", exclusions);
    json_string(json, "advice", advice);
    free(out);
    free(open);
    free(exclusions);
    free(advice);
}

void change_json(struct json *json, const struct diff_view *view, const struct finding *change)
{
    const struct two_runs *both = change->two_runs;

    json_string(json, "kernel", kernel_name_full(&view->names, change->kernels.items[0]));
    json_string(json, "short_name", kernel_name_short(&view->names, change->kernels.items[0]));
    json_begin_array(json, "kernels");
    for (size_t i = 0; i < change->kernels.count; i++)
        json_string(json, NULL, kernel_name_full(&view->names, change->kernels.items[i]));
    json_end_array(json);
    json_string(json, "replaced",
                both->replaced ? kernel_name_full(&view->names, both->replaced) : NULL);
    json_string(json, "shape", both->shape);
    json_string(json, "kind", finding_kind_name(change->kind));
    json_string(json, "metric", metric_name(change->metric));
    json_string(json, "cause", cause_name(change->cause));
    json_string(json, "detail", detail_name(change->detail));
    json_string(json, "error", change->error);
    json_integer(json, "occurrences", change->occurrences);
    ratio_json(json, &both->ratio);
    json_number(json, "clock_ratio", both->clock_ratio);
    json_number(json, "rest_ratio", both->ratio.value / both->clock_ratio);
    json_bool(json, "worse", both->worse);
    json_integer(json, "lost_ns", change->lost_ns);
    json_number(json, "lost_share", change->lost_share);
    json_number(json, "slowdown", both->slowdown);
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct run_figures *figures = &both->side[side];

        json_begin_object(json, side_keys[side]);
        json_integer(json, "launches", (int64_t)figures->launches);
        json_rounded(json, "level_ns", side == BEFORE ? change->before_ns : change->after_ns);
        json_rounded(json, "p10_ns", figures->p10_ns);
        json_rounded(json, "p50_ns", figures->p50_ns);
        json_rounded(json, "p90_ns", figures->p90_ns);
        json_rounded(json, "p99_ns", figures->p99_ns);
        json_end_object(json);
    }
    json_string(json, "title", change->headline);
    json_string(json, "figures", change->change);
    differences_json(json, "attributes", &both->attributes);
    json_strings(json, "evidence", change->evidence.list.items, change->evidence.list.count);
    exclusions_and_advice_json(json, change);
    blame_json(json, change);
}

void compared_kernel_json(struct json *json, const struct diff_view *view,
                          const struct compared_kernel *kernel)
{
    json_string(json, "name", kernel_name_full(&view->names, kernel->name));
    json_string(json, "short_name", kernel_name_short(&view->names, kernel->name));
    json_string(json, "verdict", kernel->verdict);
    ratio_json(json, &kernel->ratio);
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        json_begin_object(json, side_keys[side]);
        json_integer(json, "launches", (int64_t)kernel->launches[side]);
        json_rounded(json, "total_ns", kernel->total_ns[side]);
        json_rounded(json, "p50_ns", kernel->p50_ns[side]);
        json_end_object(json);
    }
}

void diff_json(const struct diff_view *view, FILE *out)
{
    const struct comparison *comparison = view->comparison;
    struct json *json = json_new(out, JSON_INDENTED);

    json_begin_object(json, NULL);
    diff_summary_json(json, view);
    json_begin_array(json, "changes");
    for (size_t i = 0; i < comparison->changes.count; i++) {
        json_begin_object(json, NULL);
        change_json(json, view, &comparison->changes.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "kernels");
    for (size_t i = 0; i < comparison->kernels.count; i++) {
        json_begin_object(json, NULL);
        compared_kernel_json(json, view, &comparison->kernels.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    json_free(json);
}
