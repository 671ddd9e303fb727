#include "analyzer/findings/table.h"

#include "analyzer/base/names.h"
#include "analyzer/findings/plot.h"
#include "analyzer/model/stats.h"
#include "analyzer/symbols/call_sites.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* The costliest kernels that --kernel shows in detail. Only they get a call site, which can
     * take the opening of a large library. */
    MOST_DETAILED = 24,
    /* On a page, the costliest kernels have plots, and so do those that findings name. They share
     * so many columns, which take about a megabyte. */
    COSTLIEST_PLOTTED = 100,
    MOST_PLOTTED = 400,
    ALL_COLUMNS = 20000,
    MOST_SHAPES = 32, /* of one kernel */
};

/* All that has one name and kind. */
struct group {
    int64_t total_ns;
    int64_t launches;
    uint32_t name;
    enum trace_kind kind;
    LIST(const struct series *) series;
    bool plotted;
};

struct groups {
    LIST(struct group) list;
};

static bool matches(const char *pattern, const char *name)
{
    char *anywhere = xasprintf("*%s*", pattern);
    bool found = strcasestr(name, pattern) || fnmatch(anywhere, name, FNM_CASEFOLD) == 0;
    free(anywhere);
    return found;
}

bool table_wants(const struct report_options *options, const char *symbol)
{
    if (!options->kernel_pattern || matches(options->kernel_pattern, symbol))
        return true;
    char *full_name = name_demangle(symbol);
    bool found = matches(options->kernel_pattern, full_name);
    free(full_name);
    return found;
}

static int64_t scaled_total(const struct series *series)
{
    return series->scale == 1 ? series->total_ns : (int64_t)lesser(series->scaled_ns, 0x1p57);
}

static struct groups group_by_name(const struct run *run)
{
    struct groups groups = {0};
    /* One more than the index of each name's group, by kind. */
    uint32_t(*ids)[TRACE_KIND_COUNT] =
        xcalloc(trace_catalog_string_count(run->catalog), sizeof *ids);
    for (uint32_t id = 0; id < run->tallies.count; id++) {
        const struct trace_shape *shape = run_shape(run, id);
        uint32_t *group = &ids[shape->name][shape->kind];
        if (run->tallies.items[id].launches == 0)
            continue;
        if (*group == 0 || !groups.list.items) {
            *LIST_ADD(&groups.list) = (struct group){.name = shape->name, .kind = shape->kind};
            *group = groups.list.count;
        }
        groups.list.items[*group - 1].launches += run->tallies.items[id].launches;
    }
    for (size_t i = 0; groups.list.count && i < run->series.count; i++) {
        const struct series *series = &run->series.items[i];
        const struct trace_shape *shape = run_shape(run, series->shape);
        struct group *group = &groups.list.items[ids[shape->name][shape->kind] - 1];
        *LIST_ADD(&group->series) = series;
        group->total_ns = MIN_OF(group->total_ns + scaled_total(series), INT64_C(1) << 62);
    }
    free(ids);
    if (groups.list.count > 1)
        qsort(groups.list.items, groups.list.count, sizeof(struct group), stats_by_leading_key);
    return groups;
}

/* Durations in rising order, thinned so that each stands for the same number of launches. */
static float *sorted_durations(const struct series *const *all, size_t series_count, size_t *count)
{
    size_t room = 1;
    double heaviest = 1, due = 0.5;
    for (size_t s = 0; s < series_count; s++) {
        room += all[s]->points.count + all[s]->points.count / 8;
        heaviest = greater(heaviest, all[s]->stride * all[s]->scale);
    }
    float *values = xreallocarray(NULL, room, sizeof *values);
    *count = 0;
    for (size_t s = 0; s < series_count; s++) {
        double part = all[s]->stride * all[s]->scale / heaviest;
        for (size_t i = 0; i < all[s]->points.count; i++) {
            const struct point *point = &all[s]->points.items[i];
            due += point->sampled ? part * point->skew : 0;
            size_t copies = MIN_OF((size_t)due, room - *count);
            due -= (double)copies;
            while (copies-- > 0)
                values[(*count)++] = point->ns[METRIC_DURATION];
        }
    }
    if (*count == 0)
        values[(*count)++] = (float)all[0]->total_ns / (float)all[0]->timed;
    stats_sort(values, *count);
    return values;
}

/* The least value that at least `percent` of them do not exceed. */
static float percentile(const float *sorted, size_t count, size_t percent)
{
    return sorted[percent ? (percent * count + 99) / 100 - 1 : 0];
}

static void measure(struct report_kernel *kernel, const struct group *group)
{
    size_t count;
    kernel->min_ns = INT64_MAX;
    for (size_t s = 0; s < group->series.count; s++) {
        const struct series *series = group->series.items[s];
        kernel->timed += series->timed;
        kernel->min_ns = MIN_OF(kernel->min_ns, series->min_ns);
        kernel->max_ns = MAX_OF(kernel->max_ns, series->max_ns);
    }
    float *sorted = sorted_durations(group->series.items, group->series.count, &count);
    for (size_t percent = 0; percent <= 100; percent++)
        kernel->percentiles[percent] = percentile(sorted, count, percent);
    free(sorted);
    /* A float rounds long durations, which must not put them outside the exact extremes. */
    kernel->p50_ns =
        MIN_OF(MAX_OF((int64_t)kernel->percentiles[50], kernel->min_ns), kernel->max_ns);
    kernel->p99_ns =
        MIN_OF(MAX_OF((int64_t)kernel->percentiles[99], kernel->min_ns), kernel->max_ns);
}

static int by_falling_total(const void *left, const void *right)
{
    int64_t a = scaled_total(*(const struct series *const *)left);
    int64_t b = scaled_total(*(const struct series *const *)right);
    return (a < b) - (a > b);
}

static void list_shapes(struct report_kernel *kernel, const struct run *run, struct group *group)
{
    for (size_t s = 0; s < MIN_OF(group->series.count, MOST_SHAPES); s++) {
        const struct series *series = group->series.items[s];
        size_t count;
        float *sorted = sorted_durations(&series, 1, &count);
        *LIST_ADD(&kernel->shapes) = (struct report_shape){
            .text = shape_text(run_shape(run, series->shape)),
            .device = (int)series->device,
            .launches = llround((double)series->timed * series->scale),
            .total_ns = scaled_total(series),
            .p10_ns = (int64_t)percentile(sorted, count, 10),
            .p50_ns = (int64_t)percentile(sorted, count, 50),
            .p90_ns = (int64_t)percentile(sorted, count, 90),
            .p99_ns = (int64_t)percentile(sorted, count, 99),
        };
        free(sorted);
    }
}

static struct subject subject_of(const struct group *group)
{
    return (struct subject){group->series.items, group->series.count, METRIC_DURATION};
}

static struct report_kernel row_of(const struct run *run, struct group *group, size_t columns,
                                   bool is_measured)
{
    struct report_kernel kernel = {
        .name = xstrdup(trace_catalog_string(run->catalog, group->name)),
        .kind = group->kind,
        .launches = group->launches,
        .total_ns = group->total_ns,
    };
    if (group->series.count == 0 || !is_measured) {
        kernel.min_ns = kernel.p50_ns = kernel.p99_ns = kernel.max_ns = TRACE_UNKNOWN;
        return kernel;
    }
    measure(&kernel, group);
    if (group->plotted) {
        qsort(group->series.items, group->series.count, sizeof(const struct series *),
              by_falling_total);
        kernel.plot = xcalloc(1, sizeof *kernel.plot);
        plot_draw(kernel.plot, run, subject_of(group), NULL, columns);
        list_shapes(&kernel, run, group);
    }
    return kernel;
}

static bool is_named(const struct report *report, const char *symbol)
{
    for (size_t f = 0; f < MIN_OF(report->findings.count, MOST_PLOTTED); f++) {
        const struct finding *finding = &report->findings.items[f];

        for (size_t i = 0; i < MIN_OF(finding->kernels.count, MOST_KERNELS_LISTED); i++)
            if (strcmp(finding->kernels.items[i], symbol) == 0)
                return true;
    }
    return false;
}

/* Returns how many are to have plots. */
static size_t choose_plots(struct groups *groups, const struct report *report,
                           const struct run *run, const struct report_options *options)
{
    size_t costliest = options->plots ? COSTLIEST_PLOTTED : MOST_DETAILED, count = 0;

    for (size_t i = groups->list.count; i-- > 0 && count < MOST_PLOTTED;) {
        struct group *group = &groups->list.items[i];
        const char *symbol = trace_catalog_string(run->catalog, group->name);
        bool is_costly = count < costliest && (options->plots || group->kind < TRACE_COPY);

        group->plotted = (is_costly || (options->plots && is_named(report, symbol))) &&
                         table_wants(options, symbol);
        count += group->plotted;
    }
    return count;
}

void table_fill(struct report *report, const struct run *run, const struct report_options *options)
{
    struct groups groups = group_by_name(run);
    size_t plots =
        options->plots || options->kernel_pattern ? choose_plots(&groups, report, run, options) : 0;
    size_t columns = MIN_OF(ALL_COLUMNS / MAX_OF(plots, 1), PLOT_COLUMNS);

    for (size_t i = groups.list.count; i-- > 0;) {
        struct group *group = &groups.list.items[i];
        if (table_wants(options, trace_catalog_string(run->catalog, group->name))) {
            struct report_kernel row =
                row_of(run, group, columns,
                       !options->live || report->kernels.count < LIVE_KERNELS_MEASURED);
            bool transfer = group->kind == TRACE_COPY || group->kind == TRACE_FILL;
            if (!options->live)
                plot_sparkline(row.sparkline, run, subject_of(group));
            if (row.plot && !transfer && report->kernels.count < MOST_DETAILED &&
                !options->skip_call_sites)
                row.call_site = call_sites_of_kernel(run->call_sites, group->name, run->until_ns);
            *(transfer ? LIST_ADD(&report->transfers) : LIST_ADD(&report->kernels)) = row;
        }
        free(group->series.items);
    }
    free(groups.list.items);
}
