#include "analyzer/input/csv/samples.h"

#include "analyzer/input/csv/table.h"
#include "preload/trace/limits.h"
#include "preload/trace/schema.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* nvidia-smi stamps the GPUs of one round a few ms apart, and is not asked for rounds so often. */
#define SAME_ROUND_NS 8000000

enum {
    SAMPLE_TIME,
    SAMPLE_SM_CLOCK,
    SAMPLE_MEMORY_CLOCK,
    SAMPLE_TEMPERATURE,
    SAMPLE_POWER,
    SAMPLE_REASONS,
    SAMPLE_PROCESSES,
    GPU_DEVICE,
    GPU_INDEX,
    GPU_UUID,
    GPU_PCI,
    GPU_MAX_SM_CLOCK,
    GPU_POWER_LIMIT,
    SAMPLE_COLUMN_COUNT
};

static const struct csv_column columns[SAMPLE_COLUMN_COUNT] = {
    [SAMPLE_TIME] = {.stems = "time timestamp datetime t", .quantity = CSV_TIME},
    [SAMPLE_SM_CLOCK] = {.stems =
                             "sm smclock clockscurrentsm clockssm clockscurrentgraphics clocksgr",
                         .quantity = CSV_FREQUENCY},
    [SAMPLE_MEMORY_CLOCK] = {.stems = "mem memclock memoryclock clockscurrentmemory clocksmem",
                             .quantity = CSV_FREQUENCY},
    [SAMPLE_TEMPERATURE] = {.stems = "temp temperature temperaturegpu",
                            .quantity = CSV_TEMPERATURE},
    [SAMPLE_POWER] = {.stems = "power powerdrawinstant powerdraw powerdrawaverage",
                      .quantity = CSV_POWER},
    [SAMPLE_REASONS] = {.stems = "clockeventreasons reasons clockseventreasonsactive "
                                 "clocksthrottlereasonsactive",
                        .quantity = CSV_COUNT},
    [SAMPLE_PROCESSES] = {.stems = "processes", .quantity = CSV_COUNT},
    [GPU_DEVICE] = {.stems = "device", .quantity = CSV_COUNT},
    [GPU_INDEX] = {.stems = "index gpu", .quantity = CSV_COUNT, .is_guess = true},
    [GPU_UUID] = {.stems = "uuid gpuuuid", .quantity = CSV_TEXT},
    [GPU_PCI] = {.stems = "pcibusid gpubusid", .quantity = CSV_TEXT},
    [GPU_MAX_SM_CLOCK] = {.stems = "maxsm clocksmaxsm", .quantity = CSV_FREQUENCY},
    [GPU_POWER_LIMIT] = {.stems = "powerlimit", .quantity = CSV_POWER},
};

static int find_key(struct csv_header *header, const struct csv_row *row)
{
    (void)row;
    for (int column = SAMPLE_SM_CLOCK; column <= SAMPLE_PROCESSES; column++)
        if (csv_header_has(header, column) && csv_header_has(header, SAMPLE_TIME))
            return SAMPLE_TIME;
    return CSV_ABSENT;
}

static const struct csv_schema schema = {
    columns,
    SAMPLE_COLUMN_COUNT,
    find_key,
    "has no header with a time and a GPU reading, such as time_ns,sm_mhz; from nvidia-smi, use "
    "--format=csv --query-gpu=timestamp,uuid,clocks.sm,clocks_throttle_reasons.active",
};

static size_t find_gpu(struct csv_samples *samples, struct csv_table *table)
{
    struct csv_gpu gpu = {
        .device = csv_table_number(table, GPU_DEVICE),
        .index = csv_table_number(table, GPU_INDEX),
    };

    snprintf(gpu.uuid, sizeof gpu.uuid, "%s", csv_table_cell(table, GPU_UUID).text);
    snprintf(gpu.pci, sizeof gpu.pci, "%s", csv_table_cell(table, GPU_PCI).text);
    for (size_t i = 0; i < samples->gpus.count; i++)
        if (!memcmp(&samples->gpus.items[i], &gpu, offsetof(struct csv_gpu, max_sm_mhz)))
            return i;

    if (samples->gpus.count == TRACE_MAX_DEVICES || gpu.device >= TRACE_MAX_DEVICES ||
        gpu.index >= TRACE_MAX_DEVICES)
        importer_fail(table->importer, "row %zu: GPUs are numbered from 0 to %u",
                      table->row->number, TRACE_MAX_DEVICES - 1);
    gpu.max_sm_mhz = csv_table_number(table, GPU_MAX_SM_CLOCK);
    gpu.power_limit_mw = csv_table_number(table, GPU_POWER_LIMIT);
    *LIST_ADD(&samples->gpus) = gpu;
    return samples->gpus.count - 1;
}

/* Without a column that tells them apart, several GPUs would read as one erratic GPU. */
static void check_for_second_gpu(const struct csv_samples *samples, struct csv_table *table,
                                 const struct trace_gpu_sample *sample)
{
    int64_t unix_ns;

    if (samples->list.count == 1 && samples->gpus.count == 1 &&
        llabs(sample->time_ns - samples->list.items[0].time_ns) < SAME_ROUND_NS &&
        csv_date_parse(csv_table_cell(table, SAMPLE_TIME).text, &unix_ns))
        importer_fail(table->importer, "seems to have a row for each of several GPUs: add uuid to "
                                       "nvidia-smi's --query-gpu, or choose one with -i");
}

static void take_row(struct csv_table *table, void *context)
{
    struct csv_samples *samples = context;
    struct trace_gpu_sample sample;

    sample.time_ns = csv_table_number(table, SAMPLE_TIME);
    if (sample.time_ns == TRACE_UNKNOWN) {
        csv_table_reject(table, SAMPLE_TIME, "is not a time");
        return;
    }
    sample.device = find_gpu(samples, table);
    sample.sm_mhz = csv_table_number(table, SAMPLE_SM_CLOCK);
    sample.mem_mhz = csv_table_number(table, SAMPLE_MEMORY_CLOCK);
    sample.temp_c = csv_table_number(table, SAMPLE_TEMPERATURE);
    sample.power_mw = csv_table_number(table, SAMPLE_POWER);
    sample.reasons = csv_table_number(table, SAMPLE_REASONS);
    sample.processes = csv_table_number(table, SAMPLE_PROCESSES);
    if (!trace_schema_allows(&trace_schemas[TRACE_TABLE_gpu_samples], &sample))
        importer_fail(table->importer, "row %zu has a reading that is out of range",
                      table->row->number);
    check_for_second_gpu(samples, table, &sample);
    *LIST_ADD(&samples->list) = sample;
}

static int compare_times(const void *left, const void *right)
{
    const struct trace_gpu_sample *a = left, *b = right;

    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->device > b->device) - (a->device < b->device);
}

void csv_samples_read(struct csv_samples *samples, struct importer *importer)
{
    struct csv_table table = {
        .importer = importer, .schema = &schema, .take_row = take_row, .context = samples};

    csv_table_read(&table);
    if (samples->list.count)
        qsort(samples->list.items, samples->list.count, sizeof *samples->list.items, compare_times);
    else
        importer_fail(importer, "has no samples");
}
