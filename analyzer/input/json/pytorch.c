/* What the PyTorch profiler (Kineto) exports. */
#include "analyzer/base/text.h"
#include "analyzer/input/decimal.h"
#include "analyzer/input/json/python_calls.h"
#include "analyzer/input/json/tool.h"
#include "preload/trace/facts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define NVIDIA_WARP_SIZE 32

static void read_axes(const struct json_value *value, uint32_t axes[3])
{
    const char *at = value->text, *end = at + value->length, *space;

    for (int axis = 0; axis < 3 && (space = memchr(at, ' ', end - at)); axis++, at = space + 1) {
        int64_t size = 0;

        decimal_parse(at, space - at, 1, &size);
        axes[axis] = size;
    }
}

static struct trace_shape geometry_of(const struct json_value *event)
{
    struct trace_shape shape = {.shared_bytes = json_value_count(&event[FIELD_SHARED])};

    read_axes(&event[FIELD_GRID], shape.grid);
    read_axes(&event[FIELD_BLOCK], shape.block);
    return shape;
}

static void add_work(struct json_reader *reader, const struct json_value *event,
                     const struct trace_shape *shape, uint32_t flags)
{
    struct profile_work work = {
        .correlation = json_value_scaled(&event[FIELD_CORRELATION], 1),
        .start_ns = json_value_scaled(&event[FIELD_TIME], NS_PER_US),
        .duration_ns = json_value_scaled(&event[FIELD_DURATION], NS_PER_US),
        .device = json_value_count(&event[event[FIELD_DEVICE].length ? FIELD_DEVICE : FIELD_PID]),
        .stream = json_value_count(&event[event[FIELD_STREAM].length ? FIELD_STREAM : FIELD_TID]),
        .flags = flags,
    };

    profile_add_work(reader->profile, &work, shape);
}

static void take_kernel(struct json_reader *reader, const struct json_value *event)
{
    struct trace_shape shape = geometry_of(event);

    shape.name =
        importer_string(&reader->importer, event[FIELD_NAME].text, event[FIELD_NAME].length);
    shape.code.registers = json_value_count(&event[FIELD_REGISTERS]);
    if (shape.code.registers) /* the profilers of other makers' GPUs give none */
        reader->timer = TRACE_TIMER_CUPTI;
    add_work(reader, event, &shape, 0);
}

/* The lane's flag for a copy of that name. */
static uint32_t host_memory(const struct json_value *name)
{
    if (memmem(name->text, name->length, "Pageable", strlen("Pageable")))
        return TRACE_LANE_PAGEABLE;
    return memmem(name->text, name->length, "Pinned", strlen("Pinned")) ? TRACE_LANE_PINNED : 0;
}

static void add_transfer(struct json_reader *reader, const struct json_value *event,
                         enum trace_kind kind, const char *name, size_t length)
{
    int64_t bytes = json_value_scaled(&event[FIELD_BYTES], 1);
    struct trace_shape shape = {
        .kind = kind,
        .name = importer_string(&reader->importer, name, length),
        .bytes = bytes > 0 ? bytes : 0,
    };

    add_work(reader, event, &shape, kind == TRACE_COPY ? host_memory(&event[FIELD_NAME]) : 0);
}

static void take_copy(struct json_reader *reader, const struct json_value *event)
{
    /* As in "Memcpy HtoD (Pageable -> Device)". */
    const struct json_value *name = &event[FIELD_NAME];
    const size_t prefix = strlen("Memcpy "), direction = strlen("HtoD");

    if (name->length >= prefix + direction && !memcmp(name->text + prefix + 1, "to", 2))
        add_transfer(reader, event, TRACE_COPY, name->text + prefix, direction);
    else
        add_transfer(reader, event, TRACE_COPY, name->text, name->length);
}

static void take_fill(struct json_reader *reader, const struct json_value *event)
{
    add_transfer(reader, event, TRACE_FILL, IMPORTER_FILL_NAME, strlen(IMPORTER_FILL_NAME));
}

static struct thread_interval interval_of(const struct json_value *event)
{
    int64_t start_ns = json_value_scaled(&event[FIELD_TIME], NS_PER_US);
    int64_t duration_ns = json_value_scaled(&event[FIELD_DURATION], NS_PER_US);
    bool has_end = importer_is_time(start_ns) && importer_is_time(duration_ns);

    return (struct thread_interval){start_ns, has_end ? start_ns + duration_ns : TRACE_UNKNOWN,
                                    json_value_count(&event[FIELD_TID])};
}

static void take_annotation(struct json_reader *reader, const struct json_value *event)
{
    host_add_annotation(profile_host(reader->profile), 0, interval_of(event),
                        event[FIELD_NAME].text, event[FIELD_NAME].length);
}

static void take_python_call(struct json_reader *reader, const struct json_value *event)
{
    python_calls_add(profile_host(reader->profile), interval_of(event), event[FIELD_NAME].text,
                     event[FIELD_NAME].length);
}

static void take_call(struct json_reader *reader, const struct json_value *event)
{
    const struct json_value *name = &event[FIELD_NAME];
    char function[64] = "";

    memcpy(function, name->text,
           name->length < sizeof function ? name->length : sizeof function - 1);

    struct profile_call call = {
        .correlation = json_value_scaled(&event[FIELD_CORRELATION], 1),
        .when = interval_of(event),
        .function = function_of(function),
    };
    bool has_geometry = event[FIELD_GRID].length; /* AMD's profiles have it here */
    struct trace_shape geometry = has_geometry ? geometry_of(event) : (struct trace_shape){0};

    profile_add_call(reader->profile, &call, has_geometry ? &geometry : NULL);
}

static void take_overhead(struct json_reader *reader, const struct json_value *event)
{
    static const struct {
        const char *name;
        enum trace_span_kind kind;
    } overheads[] = {
        {"Driver Compiler", TRACE_SPAN_JIT},
        {"Runtime Triggered Module Loading", TRACE_SPAN_LOADING},
        {"Lazy Function Loading", TRACE_SPAN_LOADING},
        {"Activity Buffer Request", TRACE_SPAN_RECORDER},
        {"Buffer Flush", TRACE_SPAN_RECORDER},
        {"Instrumentation", TRACE_SPAN_RECORDER},
        {"Resource", TRACE_SPAN_RECORDER},
    };

    for (size_t i = 0; i < COUNT_OF(overheads); i++)
        if (json_value_is(&event[FIELD_NAME], overheads[i].name))
            importer_span(&reader->importer, overheads[i].kind,
                          json_value_scaled(&event[FIELD_TIME], NS_PER_US),
                          json_value_scaled(&event[FIELD_DURATION], NS_PER_US),
                          json_value_count(&event[FIELD_TID]));
}

typedef void event_taker(struct json_reader *reader, const struct json_value *event);

/* NULL for the events that are of no use. */
static event_taker *taker_of_category(const struct json_value *category)
{
    /* Older versions call them "Kernel", "Memcpy", "Memset" and "Runtime". */
    static const struct {
        const char *name;
        event_taker *take;
    } categories[] = {
        {"kernel", take_kernel},
        {"cuda_runtime", take_call},
        {"cuda_driver", take_call},
        {"xpu_runtime", take_call},
        {"runtime", take_call},
        {"gpu_memcpy", take_copy},
        {"memcpy", take_copy},
        {"gpu_memset", take_fill},
        {"memset", take_fill},
        {"overhead", take_overhead},
        {"user_annotation", take_annotation},
        {"cpu_op", take_annotation}, /* some versions call annotations so */
        {"python_function", take_python_call},
    };

    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (json_value_is(category, categories[i].name))
            return categories[i].take;
    return NULL;
}

static bool is_interval(const struct json_value *phase)
{
    return !phase->length || json_value_is(phase, "X");
}

bool pytorch_wants(const struct json_opening *opening)
{
    const struct json_value *name = &opening->name;

    if (!is_interval(&opening->phase) || !opening->category.length)
        return is_interval(&opening->phase);

    event_taker *take = taker_of_category(&opening->category);
    return take &&
           !(take == take_annotation && text_begins_with(name->text, name->length, "aten::"));
}

static event_taker *taker_of(const struct json_value *event)
{
    return is_interval(&event[FIELD_PHASE]) ? taker_of_category(&event[FIELD_CATEGORY]) : NULL;
}

static bool is_of_gpu(event_taker *take)
{
    return take && take != take_annotation && take != take_python_call;
}

static void take_event(struct json_reader *reader, const struct json_value *event)
{
    event_taker *take = taker_of(event);

    if (take)
        take(reader, event);
    reader->has_known_event |= is_of_gpu(take);
}

/* Kineto has written names with their quotes unescaped, and inf or N/A as numbers. */
static void take_broken_event(struct json_reader *reader, const struct json_value *event)
{
    if (!is_of_gpu(taker_of(event)))
        return;
    if (!event[FIELD_TIME].length || !event[FIELD_DURATION].length)
        importer_fail(&reader->importer,
                      "is not valid JSON in the event \"%.*s\", before its times: escape any quote "
                      "or backslash in its name",
                      (int)MIN(event[FIELD_NAME].length, 60), event[FIELD_NAME].text);
    if (!reader->has_broken_event)
        importer_note(&reader->importer, "json",
                      "Some of the GPU's events are not valid JSON. Their times were read, but "
                      "their sizes or calls may be missing.");
    reader->has_broken_event = true;
    take_event(reader, event);
}

static void add_fact(struct json_reader *reader, int64_t device, const char *key,
                     const struct json_value *value)
{
    char *text = xasprintf("%.*s", (int)value->length, value->text);

    importer_fact(&reader->importer, device, key, text);
    free(text);
}

static void take_device(struct json_reader *reader, const struct json_value *properties)
{
    static const char *const facts[FIELD_COUNT] = {
        [FIELD_NAME] = FACT_NAME,
        [FIELD_MEMORY] = FACT_MEMORY_BYTES,
        [FIELD_SM_COUNT] = FACT_SM_COUNT,
        [FIELD_THREADS_PER_SM] = FACT_THREADS_PER_SM,
        [FIELD_REGISTERS_PER_SM] = FACT_REGISTERS_PER_SM,
        [FIELD_SHARED_PER_SM] = FACT_SHARED_PER_SM,
    };
    uint32_t device = json_value_count(&properties[FIELD_DEVICE]);
    uint32_t architecture = json_value_count(&properties[FIELD_MAJOR]) * 10 +
                            json_value_count(&properties[FIELD_MINOR]);

    for (int field = 0; field < FIELD_COUNT; field++)
        if (facts[field])
            add_fact(reader, device, facts[field], &properties[field]);
    if (json_value_count(&properties[FIELD_WARP_SIZE]) == NVIDIA_WARP_SIZE)
        importer_architecture(&reader->importer, device, architecture);
}

static void take_run(struct json_reader *reader, const struct json_value *run)
{
    if (profile_host(reader->profile)->python_calls.list.count)
        importer_note(&reader->importer, "lines",
                      "A PyTorch profile has one line for each call of a function, mostly its "
                      "first. So look in the whole function that a call site lies in.");
    importer_number_fact(&reader->importer, TRACE_WHOLE_RUN, FACT_EPOCH_NS,
                         json_value_scaled(&run[FIELD_BASE_TIME], 1));
    add_fact(reader, TRACE_WHOLE_RUN, FACT_HOST, &run[FIELD_HOST]);
    add_fact(reader, TRACE_WHOLE_RUN, FACT_RANK, &run[FIELD_RANK]);
    add_fact(reader, TRACE_WHOLE_RUN, FACT_RANKS, &run[FIELD_RANKS]);
    importer_cuda_version(&reader->importer, FACT_CUDA_RUNTIME,
                          json_value_count(&run[FIELD_CUDA_RUNTIME]));
    importer_cuda_version(&reader->importer, FACT_CUDA_DRIVER,
                          json_value_count(&run[FIELD_CUDA_DRIVER]));
    if (!reader->has_known_event && !run[FIELD_SCHEMA].length)
        importer_fail(&reader->importer, "has no GPU work, or is not from the PyTorch profiler, "
                                         "ONNX Runtime or `trtexec --exportTimes`");
}

void pytorch_take(void *context, enum json_part part, const struct json_value *values)
{
    if (part == JSON_EVENT)
        take_event(context, values);
    else if (part == JSON_BROKEN_EVENT)
        take_broken_event(context, values);
    else if (part == JSON_DEVICE)
        take_device(context, values);
    else
        take_run(context, values);
}
