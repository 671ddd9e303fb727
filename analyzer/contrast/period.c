/* The conditions that hold for a device as a whole: its limits, its clock's range and its waits. */
#include "analyzer/contrast/conditions.h"
#include "analyzer/model/stats.h"
#include "analyzer/model/telemetry.h"
#include "preload/trace/facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Time slices make waits of one, two or three equal lengths; other delays scatter far wider. */
static const double SLICE_WIDTH = 1.08, SLICED_SHARE = 0.75;

enum {
    MOST_SLICE_LENGTHS = 3,
    SEVERAL_WAITS = 3, /* fewer can be alike by chance */
    MOST_WAITS = 4096, /* enough for a median */
    /* A clock's dip shows in a sample up to this long before or after it. */
    CLOCK_MARGIN_NS = 5 * TELEMETRY_LAG_NS,
};

static uint32_t whole_fact(const struct run *run, uint32_t device, const char *key)
{
    return (uint32_t)clamped(run_fact_number(run, device, key), 0, UINT32_MAX);
}

/* Takes out the largest group of equal waits, then the next largest, and so on. */
static bool come_in_slices(float *sorted, size_t count)
{
    size_t left = count;

    for (int group = 0; group < MOST_SLICE_LENGTHS; group++) {
        size_t best = 0, most = 0;

        for (size_t first = 0, i = 0; i < left; i++) {
            while (sorted[i] > sorted[first] * SLICE_WIDTH)
                first++;
            if (i - first + 1 > most) {
                most = i - first + 1;
                best = first;
            }
        }
        if (most < SEVERAL_WAITS)
            break;
        left -= most;
        memmove(sorted + best, sorted + best + most, (left - best) * sizeof *sorted);
    }
    return count / 2 >= SEVERAL_WAITS && (double)(count - left) >= SLICED_SHARE * (double)count;
}

/* A kernel's first wait is left out, since it can hold the kernel's loading. */
static void read_waits(float reading[READING_COUNT], const struct run *run, uint32_t device,
                       int64_t from_ns, int64_t until_ns)
{
    float waits[MOST_WAITS];
    size_t count = 0;
    double sum_ns = 0;

    for (size_t s = 0; s < run->series.count; s++) {
        const struct series *series = &run->series.items[s];

        if (series->device != device || series->longest_idle_ns < LEAST_SLICE_NS)
            continue;
        size_t first = series_find(series, from_ns), end = series_find(series, until_ns);
        for (size_t i = MAX_OF(first, 1); i < end; i++) {
            const struct point *point = &series->points.items[i];

            if (!(point->ns[METRIC_WAIT] >= LEAST_SLICE_NS))
                continue;
            sum_ns += point->ns[METRIC_WAIT] * series_weight(series, point) * series->scale;
            if (count < MOST_WAITS)
                waits[count++] = point->ns[METRIC_WAIT];
        }
    }
    stats_sort(waits, count);
    reading[READING_LONG_WAITS] = (float)(sum_ns / reading[READING_PERIOD_NS]);
    reading[READING_LONG_WAIT_NS] = count >= SEVERAL_WAITS ? waits[count / 2] : NAN;
    reading[READING_SLICED] = come_in_slices(waits, count);
}

static void read_clock_range(float reading[READING_COUNT], const struct device *device,
                             int64_t from_ns, int64_t until_ns)
{
    size_t end = gpu_sample_find(device, until_ns + CLOCK_MARGIN_NS);

    for (size_t i = gpu_sample_find(device, from_ns - CLOCK_MARGIN_NS); i < end; i++) {
        float mhz = (float)device->samples.items[i].sm_mhz;

        if (mhz > 0) {
            reading[READING_LOWEST_MHZ] = (float)lesser(reading[READING_LOWEST_MHZ], mhz);
            reading[READING_HIGHEST_MHZ] = (float)greater(reading[READING_HIGHEST_MHZ], mhz);
        }
    }
}

static bool has_transfers(const struct run *run)
{
    for (int timer = 0; timer < TRACE_UNTIMED_BUDGET; timer++)
        if (run->launches[TRACE_COPY][timer] || run->launches[TRACE_FILL][timer])
            return true;
    return false;
}

static bool is_of_other_maker(const struct run *run, uint32_t device)
{
    const char *platform = run_fact(run, device, FACT_OPENCL_PLATFORM);
    const char *name = run_fact(run, device, FACT_NAME);

    return platform ? !strstr(platform, "NVIDIA")
                    : name && (strstr(name, "AMD") || strstr(name, "Intel"));
}

struct conditions conditions_of_period(const struct run *run, uint32_t device, int64_t from_ns,
                                       int64_t until_ns)
{
    const char *type = run_fact(run, device, FACT_DEVICE_TYPE);
    struct conditions conditions = {
        .sm = {.architecture = whole_fact(run, device, FACT_ARCHITECTURE),
               .threads = whole_fact(run, device, FACT_THREADS_PER_SM),
               .blocks = whole_fact(run, device, FACT_BLOCKS_PER_SM),
               .registers = whole_fact(run, device, FACT_REGISTERS_PER_SM),
               .shared_bytes = whole_fact(run, device, FACT_SHARED_PER_SM),
               .shared_reserved = whole_fact(run, device, FACT_SHARED_RESERVED)},
        .sm_count = whole_fact(run, device, FACT_SM_COUNT),
    };
    float *reading = conditions.reading;

    for (size_t i = 0; i < READING_COUNT; i++)
        reading[i] = NAN;
    reading[READING_ON_CPU] = type && strcmp(type, "cpu") == 0;
    reading[READING_OTHER_MAKER] = is_of_other_maker(run, device);
    reading[READING_POWER_LIMIT_W] =
        (float)(run_fact_number(run, device, FACT_POWER_LIMIT_MW) / 1000);
    reading[READING_PERIOD_NS] = (float)greater((double)until_ns - (double)from_ns, 1);
    reading[READING_TRANSFERS] = has_transfers(run);
    read_clock_range(reading, &run->devices.items[device], from_ns, until_ns);
    if (run->has_calls)
        read_waits(reading, run, device, from_ns, until_ns);
    return conditions;
}
