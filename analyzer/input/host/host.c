#include "analyzer/input/host/host.h"

#include "analyzer/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define STEP_PREFIX "ProfilerStep#"

/* Where a stack was last written. */
struct stack_use {
    uint32_t batch, thread;
    int64_t call_ns;
};

struct host host_new(struct importer *importer)
{
    return (struct host){.importer = importer,
                         .stacks = input_catalog_new(),
                         .batch = 1,
                         .last_stack_ns = INT64_MIN};
}

void host_free(struct host *host)
{
    activities_free(&host->activities);
    free(host->python_calls.list.items);
    free(host->steps.list.items);
    trace_catalog_free(host->stacks);
    free(host->stack_uses.items);
}

/* A stack's text begins with its depth, since the catalog does not tell a string's length. */
struct stack {
    uint64_t depth;
    struct host_frame frames[NESTING_MAX_DEPTH];
};

uint32_t host_add_stack(struct host *host, const struct host_frame *frames, size_t depth)
{
    struct stack stack;

    stack.depth = MIN(depth, NESTING_MAX_DEPTH);
    if (!stack.depth)
        return 0;
    memcpy(stack.frames, frames, stack.depth * sizeof *frames);

    uint32_t id = trace_catalog_add_string(host->stacks, (const char *)&stack,
                                           sizeof stack.depth + stack.depth * sizeof *frames);
    return id == TRACE_NO_ID ? 0 : id;
}

/* Where a profile has no Python calls, the file stands in for a stack, so that the tool is known.
 */
static const struct annotation {
    const char *mark; /* a part of its name */
    enum trace_activity_kind kind;
    const char *file;
} annotations[] = {
    {"enumerate(DataLoader)#", TRACE_ACTIVITY_INPUT, "</torch/utils/data/>"},
    {" (dynamo_timed)", TRACE_ACTIVITY_COMPILE, "</torch/_dynamo/convert_frame.py>"},
    {"Python GC", TRACE_ACTIVITY_GC, NULL},
    {"Waiting for GIL", TRACE_ACTIVITY_GIL, NULL},
};

static const struct annotation *annotation_of(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(annotations); i++)
        if (memmem(name, length, annotations[i].mark, strlen(annotations[i].mark)))
            return &annotations[i];
    return NULL;
}

static struct host_frame python_frame(struct host *host, uint32_t file, uint32_t line)
{
    if (!host->python)
        host->python =
            importer_string(host->importer, TRACE_PYTHON_FRAME, strlen(TRACE_PYTHON_FRAME));
    return (struct host_frame){file, host->python, line};
}

static uint32_t stand_in_stack(struct host *host, const char *file)
{
    struct host_frame frame =
        python_frame(host, importer_string(host->importer, file, strlen(file)), 0);

    return host_add_stack(host, &frame, 1);
}

void host_add_annotation(struct host *host, uint32_t process, struct thread_interval when,
                         const char *name, size_t length)
{
    const struct annotation *known = annotation_of(name, length);

    if (known) {
        uint32_t stack = known->file ? stand_in_stack(host, known->file) : 0;

        activities_add(&host->activities,
                       &(struct activity){when, process, .stack = stack, .kind = known->kind});
    } else if (text_begins_with(name, length, STEP_PREFIX)) {
        const char *more = memchr(name, ',', length); /* as an NVTX range, it ends in ", op_id" */

        when.thread = process; /* autograd's thread launches for the step too */
        *LIST_ADD(&host->steps.list) =
            (struct nested){when, .text = importer_string(host->importer, name,
                                                          more ? (size_t)(more - name) : length)};
    }
}

void host_settle(struct host *host)
{
    activities_settle(&host->activities);
    nesting_settle(&host->python_calls);
    nesting_settle(&host->steps);
}

/* A call that begins as an interval ends is not part of it. */
static struct thread_interval moment(uint32_t thread, int64_t time_ns)
{
    return (struct thread_interval){time_ns, time_ns + 1, thread};
}

uint32_t host_step_at(const struct host *host, uint32_t process, int64_t time_ns)
{
    const struct nested *step = nesting_around(&host->steps, moment(process, time_ns));

    return step ? step->text : 0;
}

/* That of the Python calls around an interval, or else the one given. */
static uint32_t stack_around(struct host *host, struct thread_interval when, uint32_t stack)
{
    const struct nested *call = nesting_around(&host->python_calls, when);
    struct host_frame frames[NESTING_MAX_DEPTH];
    size_t depth = 0;

    for (; call; call = nested_outer(call))
        frames[depth++] = python_frame(host, call->text, call->number);
    return depth ? host_add_stack(host, frames, depth) : stack;
}

static void write_stack(struct host *host, uint32_t id, struct trace_stack_frame row)
{
    const char *text = trace_catalog_string(host->stacks, id);
    struct stack stack;

    memcpy(&stack.depth, text, sizeof stack.depth);
    memcpy(stack.frames, text + sizeof stack.depth, stack.depth * sizeof *stack.frames);
    for (row.depth = 0; row.depth < (int64_t)stack.depth; row.depth++) {
        row.module = stack.frames[row.depth].module;
        row.build_id = stack.frames[row.depth].build_id;
        row.offset = (int64_t)stack.frames[row.depth].offset;
        IMPORTER_ADD(host->importer, stack_frames, &row);
    }
}

bool host_write_call_site(struct host *host, uint32_t stack, struct trace_stack_frame launch)
{
    stack = stack_around(host, moment(launch.thread, launch.call_ns), stack);
    if (stack)
        write_stack(host, stack, launch);
    return stack;
}

/* Returns the call time by which the batch knows the stack. No two stacks may share one. */
static int64_t use_stack(struct host *host, uint32_t stack, struct thread_interval when)
{
    while (host->stack_uses.count <= stack)
        *LIST_ADD(&host->stack_uses) = (struct stack_use){0};

    struct stack_use *use = &host->stack_uses.items[stack];
    if (use->batch != host->batch || use->thread != when.thread) {
        host->last_stack_ns = MIN(MAX(when.start_ns, host->last_stack_ns + 1), TRACE_MAX_TIME_NS);
        *use = (struct stack_use){host->batch, when.thread, host->last_stack_ns};
        write_stack(host, stack,
                    (struct trace_stack_frame){.call_ns = use->call_ns, .thread = when.thread});
    }
    return use->call_ns;
}

static void write_activity(struct host *host, const struct activity *activity)
{
    struct thread_interval when = activity->when;
    /* The stack of a wait for the GIL would be that of its holder, which no profile has. */
    uint32_t stack =
        activity->kind == TRACE_ACTIVITY_GIL ? 0 : stack_around(host, when, activity->stack);
    struct trace_activity row = {
        .time_ns = when.start_ns,
        .duration_ns = when.end_ns - when.start_ns,
        .busy_ns = when.end_ns - when.start_ns,
        .count = activity->kind < TRACE_ACTIVITY_RUNNING && !activity->is_rest,
        .kind = activity->kind,
        .thread = when.thread,
        .name = activity->name,
        .stack_ns = stack ? use_stack(host, stack, when) : TRACE_UNKNOWN,
    };
    IMPORTER_ADD(host->importer, activities, &row);
}

void host_flush(struct host *host, int64_t until_ns)
{
    const struct trace_batch *batch = &host->importer->batch;
    const struct activities *activities = &host->activities;
    bool is_full = true;

    while (is_full && !host->importer->failed) {
        for (is_full = false; !is_full && host->activities_done < activities->list.count;
             host->activities_done++) {
            const struct activity *next = &activities->list.items[host->activities_done];

            if (next->when.start_ns >= until_ns)
                break;
            write_activity(host, next);
            is_full =
                batch->activities.count + batch->stack_frames.count >= TRACE_MAX_FRAME_LAUNCHES / 2;
        }
        importer_flush(host->importer);
        host->batch++;
    }
}
